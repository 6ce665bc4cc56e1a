-- The cltorch-rock command: installs the Lua files of Torch rocks, with no Torch7.

require 'cltorch.host'
local dir = require 'pl.dir'
local path = require 'pl.path'
local utils = require 'pl.utils'
local readRockspec = require 'companions.rock.rockspec'

local USAGE = [[
usage: cltorch-rock [--tree FOLDER] SOURCE...

Installs Torch rocks that are written in Lua. A SOURCE is a checkout, or a git URL, which may end in #BRANCH or #TAG.
The tree is by default the one that holds cltorch, or ~/.luarocks if that is a checkout or cannot be written.
]]

-- Rocks that the host stands in for, or that those who ask for them can do without.
local PROVIDED = {lua = true, sundown = true, graph = true, cwrap = true, luaffi = true, cutorch = true, cunn = true}
local MODULES = {penlight = 'pl', luafilesystem = 'lfs', ['lua-cjson'] = 'cjson', luasocket = 'socket'}

local HERE = path.dirname(path.abspath(debug.getinfo(1, 'S').source:sub(2)))

local function run(folder, program, ...)
   if not paths.findprogram(program) then error(('it needs %s, which is not installed'):format(program), 0) end
   local command = ('cd %s && %s'):format(utils.quote_arg(folder), utils.quote_arg{program, ...})
   local done, _, _, errors = utils.executeex(command)
   if not done then error(('%s failed:\n%s'):format(program, errors), 0) end
end

local function checkOut(source, scratch)
   if path.isdir(source) then return path.abspath(source) end
   if not source:find ':' then error('it is neither a folder nor a git URL', 0) end
   local url, revision = source:gsub('^git%+', ''):match '^([^#]*)#?(.*)$'
   run(scratch, 'git', 'clone', '--depth=1', revision == '' and '--quiet' or '--branch=' .. revision, '--', url, 'rock')
   return path.join(scratch, 'rock')
end

-- These two give a table from each place under the Lua path to the file that goes there, and a list of native parts.

local function listedFiles(build, folder)
   local files, nativeParts = {}, {}
   for _, modules in ipairs{build.modules or {}, build.install and build.install.lua or {}} do
      for name, file in pairs(modules) do
         if type(file) ~= 'string' or file:find '%.c$' then
            nativeParts[#nativeParts + 1] = name
         else
            local place = type(name) == 'string' and name:gsub('%.', '/') .. '.lua' or path.basename(file)
            files[file:find 'init%.lua$' and place:gsub('/init%.lua$', '.lua'):gsub('%.lua$', '/init.lua') or place] =
               path.join(folder, file)
         end
      end
   end
   return files, nativeParts
end

local function cmakeFiles(folder, scratch)
   local listing = path.join(scratch, 'listing')
   run(folder, 'cmake', '-Wno-dev', '-DLISTING=' .. listing, '-P', path.join(HERE, 'files.cmake'))
   local files, nativeParts = {}, {}
   for line in io.lines(listing) do
      local file, destination = line:match '^lua\t(.*)\t(.*)$'
      if file then files[destination .. '/' .. path.basename(file)] = file end
      nativeParts[#nativeParts + 1] = line:match '^native\t(.*)$'
   end
   return files, nativeParts
end

local function copyFiles(files, root)
   local contents = {}
   for place, file in pairs(files) do
      if ('/' .. place .. '/'):find '[/\\]%.%.[/\\]' then error(place .. ' would be outside the tree', 0) end
      contents[path.normpath(root .. '/' .. place)] = utils.readfile(file, true) or error('it lacks ' .. file, 0)
   end
   if not next(contents) then error('it installs no Lua files', 0) end
   for target, bytes in pairs(contents) do
      dir.makepath(path.dirname(target))
      local done, problem = utils.writefile(target, bytes, true)
      if not done then error(problem, 0) end
   end
end

local function isOurs(module)
   return package.searchpath('standalone.' .. module, package.path)
      or package.searchpath('companions.' .. module, package.path)
end

-- Gives the rock's rockspec.
local function install(source, root, scratch)
   local folder = checkOut(source, scratch)
   local rockspec = readRockspec(folder)
   local usesCMake = rockspec.build.type == 'command' or rockspec.build.type == 'cmake'
   if usesCMake and not path.isfile(path.join(folder, 'CMakeLists.txt')) then error('it has a build of its own', 0) end
   local files, nativeParts
   if usesCMake then files, nativeParts = cmakeFiles(folder, scratch)
   else files, nativeParts = listedFiles(rockspec.build, folder) end
   for _, module in ipairs{rockspec.package, MODULES[rockspec.package]} do
      if isOurs(module) then error(('%s comes with cltorch, and the original needs Torch7'):format(module), 0) end
   end
   copyFiles(files, root)
   print(('Installed %s in %s'):format(rockspec.package, root))
   if #nativeParts > 0 then
      print('  Its native code is left out, and what calls that will fail: ' .. table.concat(nativeParts, ', '))
   end
   return rockspec
end

local function isFound(rock, root)
   local module, luaPath = MODULES[rock] or rock, ('%s/?.lua;%s/?/init.lua;%s'):format(root, root, package.path)
   return PROVIDED[rock] or isOurs(module) or package.searchpath(module, luaPath .. ';' .. package.cpath)
end

local function defaultTree()
   local tree = HERE:match '^(.*)/share/lua/5%.1/companions/rock$'
   local probe = tree and io.open(path.join(HERE, 'init.lua'), 'r+')
   return probe and probe:close() and tree or path.expanduser '~/.luarocks'
end

local function parse(arguments)
   local sources, tree, i = {}, nil, 1
   while arguments[i] do
      local word = arguments[i]
      if word == '--tree' then
         tree, i = arguments[i + 1], i + 1
      elseif word:find '^%-%-tree=' then
         tree = word:match '=(.*)'
      elseif word:find '^%-' then
         return {}
      else
         sources[#sources + 1] = word
      end
      i = i + 1
   end
   return sources, tree
end

--- Gives the exit status.
return function(arguments)
   local sources, tree = parse(arguments)
   if #sources == 0 then
      io.stderr:write(USAGE)
      return 2
   end
   local root, rockspecs = path.join(path.abspath(tree or defaultTree()), 'share/lua/5.1'), {}
   for _, source in ipairs(sources) do
      local scratch = os.tmpname()
      os.remove(scratch)
      assert(path.mkdir(scratch))
      local done, result = pcall(install, source, root, scratch)
      paths.rmall(scratch, 'yes')
      if not done then
         io.stderr:write(('cltorch-rock: cannot install %s: %s\n'):format(source, result))
         return 1
      end
      rockspecs[#rockspecs + 1] = result
   end
   for _, rockspec in ipairs(rockspecs) do
      for _, dependency in ipairs(rockspec.dependencies or {}) do
         if not isFound(dependency:match '[%w_.-]+', root) then
            print(('%s also needs %s, which is not installed'):format(rockspec.package, dependency))
         end
      end
   end
   return 0
end
