-- Compiles a rock's C and C++, where that does not need Torch7.

local dir = require 'pl.dir'
local path = require 'pl.path'
local tablex = require 'pl.tablex'
local utils = require 'pl.utils'
local shell = require 'companions.rock.shell'

local compiler = {}

local LANGUAGES = {['.c'] = 'C', ['.cc'] = 'C++', ['.cpp'] = 'C++', ['.cxx'] = 'C++'}
-- A module takes Lua's functions from the program that loads it, and CMake files link Torch's out of habit.
local NOT_LINKED = {TH = true, luaT = true, lua = true, luajit = true}

local function readsTorchHeaders(file, incdirs, seen)
   if seen[file] then return false end
   seen[file] = true
   for header in (utils.readfile(file) or ''):gmatch '#%s*include%s*["<]([^">\n]+)' do
      if header:find '^TH[%w/]*%.h$' or path.basename(header) == 'luaT.h' then return true end
      for _, folder in ipairs{path.dirname(file), unpack(incdirs)} do
         local found = path.normpath(path.join(folder, header))
         if path.isfile(found) and readsTorchHeaders(found, incdirs, seen) then return true end
      end
   end
   return false
end

--- Whether a library is written in CUDA, or against Torch7's C interface.
---@param library Library
---@param folder string the checkout
---@return boolean
function compiler.needsTorch7(library, folder)
   local incdirs = tablex.imap(function(incdir) return path.abspath(incdir, folder) end, library.incdirs)
   for _, file in ipairs(library.sources) do
      if file:find '%.cu$' or readsTorchHeaders(path.abspath(file, folder), incdirs, {}) then return true end
   end
   return false
end

-- LuaJIT loads modules that were built with its headers or with Lua 5.1's.
local function findLuaHeaders()
   for _, prefix in ipairs{'/usr/local', '/opt/homebrew', '/usr'} do
      for _, name in ipairs{'luajit-2.1', 'luajit-2.0', 'lua5.1', 'lua-5.1'} do
         local folder = ('%s/include/%s'):format(prefix, name)
         if path.isfile(folder .. '/lua.h') then return folder end
      end
   end
end

--- Builds a library, and gives its file.
---@param library Library
---@param folder string the checkout
---@param variables table<string, string> those of the command line
---@param work string a temporary folder
---@return string
function compiler.build(library, folder, variables, work)
   if jit.os == 'Windows' then error('it has parts in C, which cltorch-rock cannot compile on Windows', 0) end
   local function withOptions(words, prefix, values)
      for _, value in ipairs(values) do table.insert(words, prefix .. value) end
      return words
   end
   local drivers = {C = variables.CC or 'cc', ['C++'] = variables.CXX or 'c++'}
   local headers = variables.LUA_INCDIR or findLuaHeaders()
   local output = path.join(work, 'library.so')
   local link = {drivers.C, '-shared', '-o', output}
   for index, file in ipairs(library.sources) do
      local language = LANGUAGES[path.extension(file)]
      if language then
         local object = path.join(work, index .. '.o')
         -- Today's compilers refuse by default some of what was only a warning when these rocks were written.
         local standard = language == 'C' and '-std=gnu99' or '-std=gnu++14'
         local words = {drivers[language], standard, '-O2', '-fPIC', '-c', file, '-o', object}
         if language == 'C' then
            withOptions(words, '-Wno-', {'implicit-function-declaration', 'incompatible-pointer-types'})
         else
            link[1] = drivers[language]
         end
         withOptions(withOptions(words, '-I', {headers}), '-I', library.incdirs)
         local done, problem = pcall(shell.run, folder, withOptions(words, '-D', library.defines))
         if not done and not headers and problem:find 'l[%a]*%.h' then
            problem = problem .. "\nLua's headers were not found: install libluajit-5.1-dev, or give LUA_INCDIR=FOLDER."
         end
         if not done then error(problem, 0) end
         table.insert(link, object)
      end
   end
   withOptions(link, '-L', library.libdirs)
   for _, name in ipairs(library.libraries) do
      if not NOT_LINKED[name] then table.insert(link, name:find '^[-/]' and name or '-l' .. name) end
      if name:find '^/' then table.insert(link, '-Wl,-rpath,' .. path.dirname(name)) end
   end
   withOptions(link, '', jit.os == 'OSX' and {'-undefined', 'dynamic_lookup'} or {'-lm'})
   shell.run(folder, link)
   return output
end

--- Whether a checkout is a CMake project that installs headers for other rocks, and knows nothing of Torch or Lua.
---@param folder string
---@return boolean
function compiler.isPlainLibrary(folder)
   local script = (utils.readfile(path.join(folder, 'CMakeLists.txt')) or ''):gsub('#[^\n]*', ''):lower()
   return script:find '[%s"/]include[%s"/)]' ~= nil and script:find 'install%s*%(' ~= nil
      and not (script:find 'torch' or script:find 'lua' or script:find 'cuda' or dir.getallfiles(folder, '*.lua')[1])
end

--- Builds such a project with CMake itself, and installs it in a tree.
---@param folder string the checkout
---@param root string
---@param variables table<string, string> those of the command line
---@param work string a temporary folder
function compiler.installPlainLibrary(folder, root, variables, work)
   -- Some can only be built among their sources.
   shell.run(work, {'cmake', '-E', 'copy_directory', folder, '.'})
   local words = {'cmake', '.', '-DCMAKE_BUILD_TYPE=Release', '-DCMAKE_INSTALL_PREFIX=' .. root,
      '-DCMAKE_POSITION_INDEPENDENT_CODE=ON', '-DCMAKE_CXX_STANDARD=14', '-DCMAKE_POLICY_VERSION_MINIMUM=3.5'}
   local cmakeNames = {CC = 'CMAKE_C_COMPILER', CXX = 'CMAKE_CXX_COMPILER'}
   for name, value in pairs(variables) do table.insert(words, ('-D%s=%s'):format(cmakeNames[name] or name, value)) end
   shell.run(work, words)
   shell.run(work, {'cmake', '--build', '.', '--target', 'install'})
end

return compiler
