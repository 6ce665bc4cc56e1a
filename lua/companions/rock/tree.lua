-- The folders that rocks are installed in, and what is there already.

local dir = require 'pl.dir'
local path = require 'pl.path'
local utils = require 'pl.utils'
local known = require 'companions.rock.known'
local shell = require 'companions.rock.shell'

local tree = {}

local HERE = path.dirname(path.abspath(debug.getinfo(1, 'S').source:sub(2)))

-- Rocks that cltorch stands in for under another name, or that those who ask for them can do without.
local PROVIDED = {
   lua = true, luajit = true, sundown = true, cwrap = true, luaffi = true, luabitop = true, cutorch = true, cunn = true,
   cltorch = true, clnn = true, qtlua = true,
}

--- The tree that holds cltorch if that can be written, and otherwise the user's.
---@return string
function tree.default()
   local own = HERE:gsub(path.sep, '/'):match '^(.*)/share/lua/5%.1/companions/rock$'
   local probe = own and io.open(path.join(HERE, 'init.lua'), 'r+')
   return probe and probe:close() and own or path.expanduser '~/.luarocks'
end

--- Whether cltorch has a rock or a module of this name.
---@param name string
---@return boolean
function tree.isOurs(name)
   local module = name:gsub('-', '_')
   return PROVIDED[name] or package.searchpath('standalone.' .. module, package.path) ~= nil
      or package.searchpath('companions.' .. module, package.path) ~= nil
end

--- Whether a rock is in the tree or on Lua's paths, in a version that Torch's rocks work with.
---@param root string
---@param name string
---@return boolean
function tree.has(root, name)
   local knownName, rock = known.find(name)
   rock = rock or {}
   if rock.file then return path.exists(path.join(root, rock.file)) and true or false end
   local inTree = ('R/share/lua/5.1/?.lua;R/share/lua/5.1/?/init.lua;R/lib/lua/5.1/?.so'):gsub('R', {R = root})
   local templates = {inTree}
   -- What is in the current folder is not installed.
   for template in (package.path .. ';' .. package.cpath):gmatch '[^;]+' do
      if path.isabs(template) then table.insert(templates, template) end
   end
   local file = package.searchpath(rock.modules and rock.modules[1] or knownName or name, table.concat(templates, ';'))
   return file ~= nil and (not rock.mark or utils.readfile(file):find(rock.mark, 1, true) ~= nil)
end

-- By rename, as a running program may have the old library mapped.
local function write(target, bytes)
   dir.makepath(path.dirname(target))
   local draft = target .. '.new'
   local done, problem = utils.writefile(draft, bytes, true)
   if done and jit.os == 'Windows' then os.remove(target) end
   if done then done, problem = os.rename(draft, target) end
   if not done then error(problem, 0) end
end

-- A rock's Lua commands expect Torch's interpreter.
local function asCommand(file, bytes)
   local shebang = bytes:match '^#![^\n]*\n' or ''
   local isLua = file:find '%.lua$' or shebang:find 'lua' or shebang:find '[ /]th%s'
   return isLua and '#!/usr/bin/env th\n' .. bytes:sub(#shebang + 1) or bytes
end

--- Copies files into a tree. Nothing is written unless all can be read.
---@param root string
---@param files table<string, table<string, string>> for each of `lua`, `lib` and `bin`, from places to files
function tree.copy(root, files)
   local contents = {}
   for kind, folder in pairs{lua = 'share/lua/5.1', lib = 'lib/lua/5.1', bin = 'bin'} do
      for place, file in pairs(files[kind]) do
         if ('/' .. place .. '/'):find '[/\\]%.%.[/\\]' then error(place .. ' would be outside the tree', 0) end
         if kind == 'bin' and (place == 'th' or place == 'qlua' or place:find '^cltorch%-') then
            error(('it would replace the command %s'):format(place), 0)
         end
         local bytes = utils.readfile(file, true) or error('it lacks ' .. file, 0)
         local target = path.normpath(('%s/%s/%s'):format(root, folder, place))
         contents[target] = kind == 'bin' and asCommand(file, bytes) or bytes
      end
   end
   if not next(contents) then error('it installs no Lua files', 0) end
   for target, bytes in pairs(contents) do write(target, bytes) end
   for name in pairs(files.bin) do
      if jit.os == 'Windows' then write(path.join(root, 'bin', name .. '.cmd'), '@th "%~dpn0" %*\r\n')
      else shell.run(root, {'chmod', '+x', 'bin/' .. name}) end
   end
end

--- Writes the module that `require` gives for a native library that was left out, unless the real one is there.
---@param root string
---@param library string its module's name
function tree.noteLeftOut(root, library)
   write(('%s/share/lua/5.1/leftout/%s.lua'):format(root, library:gsub('%.', '/')),
      ("return require 'companions.halves.leftOut'(%q)\n"):format(library))
end

return tree
