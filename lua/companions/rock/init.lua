-- The cltorch-rock command: installs Torch rocks and their dependencies, with no Torch7.

require 'cltorch.torch'
local path = require 'pl.path'
local tablex = require 'pl.tablex'
local compiler = require 'companions.rock.compiler'
local known = require 'companions.rock.known'
local listContents = require 'companions.rock.contents'
local luarocks = require 'companions.rock.luarocks'
local source = require 'companions.rock.source'
local tree = require 'companions.rock.tree'

local USAGE = [[
usage: cltorch-rock [install | make] [--tree FOLDER] [--no-deps] [--server=URL] ROCK... [VARIABLE=VALUE...]
       cltorch-rock --list

Installs Torch rocks, and the rocks that they need. A ROCK is a name, a checkout, a rockspec's path or its URL on
GitHub, or a git URL, which may end in #BRANCH or #TAG. A name that --list does not show is looked up with LuaRocks, on
Torch's rock server and on those of LuaRocks.
The tree is by default the one that holds cltorch, or ~/.luarocks if that is a checkout or cannot be written.
]]

local function withScratch(action)
   local folders = {}
   local done, result = pcall(action, function()
      local folder = os.tmpname()
      os.remove(folder)
      assert(path.mkdir(folder))
      table.insert(folders, folder)
      return folder
   end)
   for _, folder in ipairs(folders) do paths.rmall(folder, 'yes') end
   return done, result
end

local function installCheckout(checkout, options, scratch)
   if compiler.isPlainLibrary(checkout.folder) then
      compiler.installPlainLibrary(checkout.folder, options.tree, options.variables, scratch())
      return print(('Installed %s in %s, with CMake'):format(checkout.name, options.tree))
   end
   local contents = listContents(checkout, options.variables, options.tree, scratch)
   local libraries, leftOut = {}, tablex.copy((select(2, known.find(checkout.name)) or {}).lacks or {})
   for _, library in ipairs(contents.libraries) do
      local isSupplied = tree.isOurs(library.name) or #library.sources == 0
      if not isSupplied and compiler.needsTorch7(library, checkout.folder) then
         table.insert(leftOut, library.name)
      elseif not isSupplied then
         local place = library.name:gsub('%.', '/') .. '.so'
         libraries[place] = compiler.build(library, checkout.folder, options.variables, scratch())
      end
   end
   tree.copy(options.tree, {lua = contents.lua, lib = libraries, bin = contents.bin})
   for _, library in ipairs(leftOut) do tree.noteLeftOut(options.tree, library) end
   print(('Installed %s in %s'):format(checkout.name, options.tree))
   if next(contents.bin) then
      print(('  Its commands are in %s/bin: %s'):format(options.tree, table.concat(tablex.keys(contents.bin), ', ')))
   end
   if #leftOut > 0 then
      print('  Its native code is left out, as it needs Torch7 or CUDA. What calls that will fail: '
         .. table.concat(leftOut, ', '))
   end
end

local function installByLuaRocks(name, options)
   luarocks.install(name, options)
   print(('Installed %s in %s, with LuaRocks'):format(name, options.tree))
   return {name = name, needs = {}}
end

-- Gives the rock's name and its dependencies. A dependency is always a name, whatever folders there are.
local function install(word, isDependency, options, scratch)
   local isName = isDependency or not source.isRock(word)
   local name, rock = known.find(word)
   if isName and (tree.isOurs(word) or rock and rock.luarocks and tree.has(options.tree, name)) then
      print(('%s %s'):format(word, rock and 'is installed already' or 'comes with cltorch'))
      return {name = word, needs = {}}
   elseif isName and rock and rock.luarocks then
      return installByLuaRocks(name, options)
   end
   local checkout
   if isName and rock then
      checkout = source.ofKnown(name, rock, scratch)
   elseif isDependency or word:find '^%w[%w_.-]*$' and not path.exists(word) then
      checkout = source.ofRemoteSources(luarocks.fetchRockspec(word, options, scratch()), scratch)
      -- Torch's rocks are in git repositories. One that comes as an archive is a general Lua rock.
      if not checkout then return installByLuaRocks(word, options) end
   else
      checkout = source.of(word, scratch)
   end
   if tree.isOurs(checkout.name) then
      print(('%s comes with cltorch, so the original is not installed'):format(checkout.name))
      return {name = checkout.name, needs = {}}
   end
   installCheckout(checkout, options, scratch)
   rock = select(2, known.find(checkout.name)) or {}
   return {name = checkout.name, needs = checkout.spec and checkout.spec.dependencies or rock.needs or {}}
end

-- The named rocks come first, so that a checkout among them serves as a dependency of the others.
local function installAll(options)
   local installed, isSettled, status = {}, {}, 0
   local function try(word, neededBy)
      local done, result = withScratch(function(scratch) return install(word, neededBy, options, scratch) end)
      if done then
         table.insert(installed, result)
         isSettled[result.name:lower()] = true
      elseif neededBy and not known.find(word) then
         -- Rockspecs name more than most programs use, so this is no failure.
         print(('%s also needs %s, which is not installed: %s'):format(neededBy, word, result))
      else
         local subject = neededBy and ('%s, which %s needs'):format(word, neededBy) or word
         io.stderr:write(('cltorch-rock: cannot install %s: %s\n'):format(subject, result))
         status = 1
      end
   end
   for _, word in ipairs(options.rocks) do try(word) end
   for _, rock in ipairs(installed) do -- which grows meanwhile
      for _, dependency in ipairs(rock.needs) do
         local name = dependency:match '%w[%w_.-]*':lower()
         if not (isSettled[name] or tree.isOurs(name) or tree.has(options.tree, name)) then
            isSettled[name] = true
            if options.bringsDependencies then try(name, rock.name)
            else print(('%s also needs %s, which is not installed'):format(rock.name, dependency)) end
         end
      end
   end
   return status
end

local function list()
   for name, rock in tablex.sort(known.rocks) do
      local origin = rock.luarocks and 'from LuaRocks' or 'https://github.com/' .. rock.repository
      print(('%-20s %s%s'):format(name, origin, rock.revision and '#' .. rock.revision or ''))
   end
   return 0
end

-- Takes the words that READMEs give to `luarocks install` and `luarocks make`. Gives nothing for a mistake.
local function parse(arguments)
   local options, i = {rocks = {}, variables = {}, bringsDependencies = true}, 1
   while arguments[i] do
      local word = arguments[i]
      if word == '--tree' then
         options.tree, i = arguments[i + 1], i + 1
         if not options.tree then return nil end
      elseif word:find '^%-%-tree=' then
         options.tree = word:match '=(.*)'
      elseif word == '--local' then
         options.tree = path.expanduser '~/.luarocks'
      elseif word == '--no-deps' or word == '--deps-mode=none' then
         options.bringsDependencies = false
      elseif word:find '^[%u][%u%d_]*=' then
         options.variables[word:match '^[^=]*'] = word:match '=(.*)'
      elseif (word == 'install' or word == 'make') and #options.rocks == 0 and not source.isRock(word) then
         options.verb = word
      elseif word:find '^%-%-from=' or word:find '^%-%-server=' then
         options.server = '--server=' .. word:match '=(.*)'
      elseif word:find '^%-%-only%-server=' then
         options.server = word
      elseif not word:find '^%-' then
         table.insert(options.rocks, word)
      else
         return nil
      end
      i = i + 1
   end
   if options.verb == 'make' and #options.rocks == 0 then options.rocks = {'.'} end
   options.tree = path.abspath(options.tree or tree.default())
   return #options.rocks > 0 and options or nil
end

--- Gives the exit status.
---@param arguments string[]
---@return integer
return function(arguments)
   if arguments[1] == '--list' then return list() end
   local options = parse(arguments)
   if options then return installAll(options) end
   io.stderr:write(USAGE)
   return 2
end
