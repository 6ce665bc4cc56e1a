-- Shared by all the specs. A folder's own support file extends this one.

require 'cltorch.torch'
local tablex = require 'pl.tablex'
local utils = require 'pl.utils'

local support = {}

--- Quotes a word, or a list of words, for the shell. The Penlight of an old Torch7 install quotes only one word.
function support.quote(words)
   return table.concat(tablex.imap(utils.quote_arg, type(words) == 'table' and words or {words}), ' ')
end

function support.extended()
   return setmetatable({}, {__index = support})
end

--- Gives busted's `it` if `condition` holds. Otherwise each test is listed as pending, with what it needs.
function support.itIf(condition, needs)
   local busted = require 'busted'
   return condition and busted.it or function(name) busted.pending(('%s (needs %s)'):format(name, needs)) end
end

--- Like `it`, where the standalone host does more than Torch7, or does it differently.
function support.itStandalone(name, body)
   return support.itIf(torch._standalone, 'the standalone host')(name, body)
end

--- Like `it`, for a test that reads /proc.
function support.itOnLinux(name, body)
   return support.itIf(jit.os == 'Linux', 'Linux')(name, body)
end

--- Like `itIf`, for a tool that `scripts/setup test` installs. With CLTORCH_REQUIRE_TOOLS=1, as in CI, the test fails
-- for want of the tool.
function support.itWithTool(isInstalled, tool)
   if isInstalled or os.getenv 'CLTORCH_REQUIRE_TOOLS' ~= '1' then return support.itIf(isInstalled, tool) end
   return function(name)
      require('busted').it(name, function() error('scripts/setup has not installed ' .. tool, 0) end)
   end
end

--- Like `itWithTool`, for a command that is on the path. scripts/setup installs some only with apt-get.
function support.itWithCommand(command, isOnlyFromApt)
   local isInstalled = support.hasCommand(command)
   if isOnlyFromApt and not support.hasCommand 'apt-get' then return support.itIf(isInstalled, command) end
   return support.itWithTool(isInstalled, command)
end

function support.hasCommand(command)
   return support.shell('command -v ' .. command) == 0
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
