-- What cltorch-rock asks of LuaRocks: to look up a name, and to install a rock that does not need Torch7.

local dir = require 'pl.dir'
local rockspec = require 'companions.rock.rockspec'
local shell = require 'companions.rock.shell'

local luarocks = {}

-- Torch7's own `luarocks` looked here as well as on LuaRocks' servers.
local TORCH_SERVER = '--server=https://raw.githubusercontent.com/torch/rocks/master'

--- The fields of the newest rockspec that the servers have under this name.
---@param name string
---@param options {server: string?} `server` is LuaRocks' option, as the user gave it
---@param folder string a temporary folder
---@return table
function luarocks.fetchRockspec(name, options, folder)
   local words = {'luarocks', '--lua-version=5.1', options.server or TORCH_SERVER, 'download', '--rockspec', name}
   local done, problem = pcall(shell.run, folder, words)
   local file = done and dir.getfiles(folder, '*.rockspec')[1]
   if not file then
      error(('`cltorch-rock --list` does not show it, and looking it up failed. Give its git URL. %s'):format(
         problem or 'LuaRocks found no rockspec.'), 0)
   end
   return rockspec.read(file)
end

---@param name string
---@param options {tree: string, server: string?, variables: table<string, string>}
function luarocks.install(name, options)
   local words = {'luarocks', '--lua-version=5.1', '--tree=' .. options.tree, 'install', name}
   if options.server then table.insert(words, 2, options.server) end
   for variable, value in pairs(options.variables) do table.insert(words, variable .. '=' .. value) end
   shell.run('.', words)
end

return luarocks
