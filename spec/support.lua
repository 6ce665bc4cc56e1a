-- Shared by all the specs. A folder's own support file extends this one.

require 'cltorch.host'
local utils = require 'pl.utils'

local support = {quote = utils.quote_arg}

function support.extended()
   return setmetatable({}, {__index = support})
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

-- How many launches, uploads and readbacks `action` makes.
function support.cost(action)
   cltorch.synchronize()
   local before = cltorch.stats()
   action()
   local cost = cltorch.stats()
   for name, count in pairs(before) do cost[name] = cost[name] - count end
   return cost
end

-- Runs `action` with standard output, as Lua writes it, discarded. Gives what it returns.
function support.quietly(action, ...)
   local globals = _G
   local write, print = io.write, globals.print
   local function restore(ran, ...)
      rawset(io, 'write', write)
      globals.print = print
      if not ran then error((...), 0) end
      return ...
   end
   rawset(io, 'write', function() end)
   globals.print = io.write
   return restore(pcall(action, ...))
end

return support
