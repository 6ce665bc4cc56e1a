-- Shared by the specs of the standalone host.

local torch = require 'cltorch.host'
local utils = require 'pl.utils'

local support = {}

function support.evaluate(expression)
   return assert(loadstring('return ' .. expression))()
end

-- Stands in for busted's `it` where the standalone host does more than Torch7, or does it differently.
function support.standaloneOnly(it, pending)
   return torch._standalone and it or function(name) pending(name .. ' (of the standalone host only)') end
end

-- The message of the error that a call must raise.
function support.raised(action, ...)
   local done, problem = pcall(action, ...)
   assert(not done, 'no error was raised')
   assert(type(problem) == 'string', 'the error is not a string')
   return problem
end

function support.write(name, bytes) assert(utils.writefile(name, bytes, true)) end
function support.read(name) return assert(utils.readfile(name, true)) end

function support.newFolder()
   local folder = os.tmpname()
   os.remove(folder)
   assert(paths.mkdir(folder))
   return folder
end

-- Runs a shell command; gives its exit status and what it wrote to either stream.
function support.shell(command)
   local pipe = assert(io.popen(('(%s) 2>&1; echo " $?"'):format(command)))
   local output, status = pipe:read '*a':match '^(.*) (%d+)\n$'
   pipe:close()
   return tonumber(status), output
end

-- The command that runs bare LuaJIT with the given words, on this process's module paths.
function support.luajit(...)
   return ('LUA_PATH=%s LUA_CPATH=%s luajit %s'):format(
      utils.quote_arg(package.path), utils.quote_arg(package.cpath), utils.quote_arg{...})
end

function support.th(...)
   return support.luajit('bin/th', ...)
end

return support
