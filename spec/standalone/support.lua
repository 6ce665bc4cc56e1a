-- Shared by the specs of the standalone host.

require 'cltorch.torch'

local support = require('spec.support').extended()

function support.evaluate(expression)
   return assert(loadstring('return ' .. expression))()
end

--- Writes a file under `folder`, with the folders that lead to it, and gives its path.
function support.writeUnder(folder, name, text)
   local path = folder .. '/' .. name
   paths.mkdir(paths.dirname(path))
   support.write(path, text)
   return path
end

-- The command that runs a program with the given words, on this process's module paths.
local function command(program, ...)
   return ('LUA_PATH=%s LUA_CPATH=%s %s'):format(
      support.quote(package.path), support.quote(package.cpath), support.quote{program, ...})
end

function support.luajit(...) return command('luajit', ...) end

-- Where scripts/build puts th.
function support.thFile()
   return paths.concat(package.searchpath('cltorch_native', package.cpath), '../../bin/th')
end

function support.th(...) return command(support.thFile(), ...) end

return support
