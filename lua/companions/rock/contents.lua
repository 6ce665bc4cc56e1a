-- Lists what a checkout installs, from its rockspec, its CMakeLists.txt or the layout of its files.

local dir = require 'pl.dir'
local path = require 'pl.path'
local stringx = require 'pl.stringx'
local utils = require 'pl.utils'
local rockspec = require 'companions.rock.rockspec'
local shell = require 'companions.rock.shell'

local HERE = path.dirname(path.abspath(debug.getinfo(1, 'S').source:sub(2)))

---@class Library
---@field name string its module's name
---@field sources string[]
---@field incdirs string[]
---@field libdirs string[]
---@field defines string[]
---@field libraries string[]

---@class Contents
---@field lua table<string, string> from each place under the Lua path to the file that goes there
---@field bin table<string, string> from each command's name to its file
---@field libraries Library[]

-- LuaRocks' folders, as files.cmake tells them apart.
local PLACES = {LUADIR = '/LUA', LIBDIR = '/LIB', BINDIR = '/BIN', PREFIX = '/PREFIX'}

-- The types of build whose rockspec lists the files.
local LISTING_BUILDS = {builtin = true, module = true, none = true}

local function newLibrary(name)
   return {name = name, sources = {}, incdirs = {}, libdirs = {}, defines = {}, libraries = {}}
end

local function listedLibrary(name, module, variables)
   local library = newLibrary(name)
   if type(module) == 'string' or module[1] then module = {sources = module} end
   for field, list in pairs(library) do
      local given = field ~= 'name' and module[field] or {}
      for _, text in ipairs(type(given) == 'table' and given or {given}) do
         local value = rockspec.expand(text, variables)
         if value ~= '' then table.insert(list, value) end
      end
   end
   return library
end

-- A module's name gives the folder. A file that is not Lua, or is an init.lua, keeps its own name.
local function placeOf(name, file)
   local base = path.basename(file)
   if type(name) ~= 'string' then return base end
   local place = name:gsub('%.', '/')
   if base == 'init.lua' then return place:gsub('/init$', '') .. '/init.lua' end
   return base:find '%.lua$' and place .. '.lua' or place:gsub('[^/]*$', '') .. base
end

local function addListed(contents, build, folder, variables)
   local install = build.install or {}
   for name, module in pairs(build.modules or {}) do
      if type(module) == 'string' and module:find '%.lua$' then
         contents.lua[placeOf(name, module)] = path.join(folder, module)
      else
         table.insert(contents.libraries, listedLibrary(name, module, variables))
      end
   end
   for name, file in pairs(install.lua or {}) do contents.lua[placeOf(name, file)] = path.join(folder, file) end
   for name, file in pairs(install.bin or {}) do
      contents.bin[type(name) == 'string' and name or path.basename(file)] = path.join(folder, file)
   end
end

-- The -D options of a build: its `variables`, and those in its command.
local function cmakeDefinitions(build, variables)
   local definitions = {}
   for name, value in (build.build_command or ''):gmatch '%-D([%w_]+)=(%S*)' do
      definitions[name] = value:gsub('[";]', '')
   end
   for name, value in pairs(build.variables or {}) do definitions[name] = value end
   for name, value in pairs(variables) do definitions[name] = value end
   local values = setmetatable({}, {__index = function(_, name) return PLACES[name] or variables[name] end})
   local options = {}
   for name, value in pairs(definitions) do
      table.insert(options, ('-D%s=%s'):format(name, rockspec.expand(value, values)))
   end
   return options
end

local function addFromCMake(contents, build, folder, variables, root, scratch)
   local work = scratch()
   local listing, script = path.join(work, 'listing'), path.join(folder, 'CMakeLists.txt')
   if build.cmake then
      script = path.join(work, 'CMakeLists.txt')
      utils.writefile(script, build.cmake)
   end
   local command = {'cmake', '-Wno-dev', '-Wno-deprecated', '-DROCK_TREE=' .. root,
      unpack(cmakeDefinitions(build, variables))}
   for _, word in ipairs{'-DROCK_LISTING=' .. listing, '-DROCK_SCRIPT=' .. script, '-P', HERE .. '/files.cmake'} do
      table.insert(command, word)
   end
   shell.run(folder, command)

   local targets = setmetatable({}, {__index = function(self, target)
      self[target] = newLibrary('lib' .. target)
      return self[target]
   end})
   for line in io.lines(listing) do
      local kind, subject, value = unpack(stringx.split(line, '\t'))
      if kind == 'lua' or kind == 'bin' then contents[kind][subject] = value
      elseif kind == 'library' then table.insert(contents.libraries, targets[subject])
      elseif kind == 'name' then targets[subject].name = value
      else table.insert(targets[subject][kind], value) end
   end
   for _, library in ipairs(contents.libraries) do
      for _, field in ipairs{'incdirs', 'defines'} do
         for _, value in ipairs(targets['*'][field]) do table.insert(library[field], value) end
      end
   end
end

local function addLuaUnder(contents, folder, place, pattern)
   for _, file in ipairs(dir.getallfiles(folder, pattern or '*.lua')) do
      contents.lua[(place .. file:sub(#folder + 1)):gsub('^[/\\]', '')] = file
   end
end

-- With no build to follow, the usual layouts: a package, a folder of modules, packages side by side, loose modules.
local function addByLayout(contents, folder, name)
   if dir.getallfiles(folder, '*.c')[1] then
      error('it has C files, and no rockspec or CMakeLists.txt that says how to build them', 0)
   end
   if path.isfile(folder .. '/init.lua') then return addLuaUnder(contents, folder, name) end
   for _, inner in ipairs{'lua', 'lib', 'src'} do
      inner = path.join(folder, inner)
      if path.isdir(inner) then addLuaUnder(contents, inner, path.isfile(inner .. '/init.lua') and name or '') end
      if next(contents.lua) then return end
   end
   for _, inner in ipairs(dir.getdirectories(folder)) do
      local isPackage = path.isfile(inner .. '/init.lua') or path.isfile(inner .. '.lua')
      if isPackage then addLuaUnder(contents, inner, path.basename(inner)) end
   end
   for _, file in ipairs(dir.getfiles(folder, '*.lua')) do contents.lua[path.basename(file)] = file end
end

---@param checkout Checkout
---@param variables table<string, string> those of the command line
---@param root string the tree, where CMake looks for the headers and libraries of other rocks
---@param scratch fun(): string makes a temporary folder
---@return Contents
return function(checkout, variables, root, scratch)
   local contents, folder = {lua = {}, bin = {}, libraries = {}}, checkout.folder
   local build = checkout.spec and checkout.spec.build or {}
   local hasCMake = build.cmake or path.isfile(path.join(folder, 'CMakeLists.txt'))
   local isListed = checkout.spec and LISTING_BUILDS[build.type or 'builtin']
   if not isListed and hasCMake then
      addFromCMake(contents, build, folder, variables, root, scratch)
   elseif not isListed and checkout.spec then
      error('it has a build of its own; if it does not need Torch7, `luarocks --lua-version 5.1 make` installs it', 0)
   elseif not (build.modules or build.install) then
      addByLayout(contents, folder, checkout.name)
   end
   -- As in LuaRocks, a folder `lua` is installed whole, whatever the rockspec lists.
   if isListed and path.isdir(folder .. '/lua') then addLuaUnder(contents, folder .. '/lua', '', '*') end
   addListed(contents, build, folder, variables)
   table.sort(contents.libraries, function(a, b) return a.name < b.name end)
   return contents
end
