-- Shared by the specs of the standalone host.

local torch = require 'cltorch.host'
local utils = require 'pl.utils'

local support = require('spec.support').extended()

function support.evaluate(expression)
   return assert(loadstring('return ' .. expression))()
end

-- Stands in for busted's `it` where the standalone host does more than Torch7, or does it differently.
function support.standaloneOnly(it, pending)
   return torch._standalone and it or function(name) pending(name .. ' (of the standalone host only)') end
end

-- The command that runs a program with the given words, on this process's module paths.
local function command(program, ...)
   return ('LUA_PATH=%s LUA_CPATH=%s %s'):format(
      utils.quote_arg(package.path), utils.quote_arg(package.cpath), utils.quote_arg{program, ...})
end

function support.luajit(...) return command('luajit', ...) end

-- Where scripts/build puts th.
function support.thFile()
   return paths.concat(package.searchpath('cltorch_native', package.cpath), '../../bin/th')
end

function support.th(...) return command(support.thFile(), ...) end

return support
