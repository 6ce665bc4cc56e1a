-- Stands in for the parallel rock, on one machine. Each of its processes is a thread with a Lua state of its own.

require 'cltorch.torch'
local Process = require 'companions.parallel.Process'

local parallel = {id = 0, ip = '127.0.0.1', nchildren = 0}

-- The children by their ids, with the methods of a process. `send`, `exec` and `join` give each the same argument.
local Children = {}
Children.__index = Children

for _, method in ipairs{'exec', 'send', 'receive', 'sync'} do
   Children[method] = function(self, ...)
      local results = {}
      for id, child in pairs(self) do results[id] = child[method](child, ...) end
      return results
   end
end

-- All are woken before any is waited for.
function Children:join(message)
   self:send(message or '')
   self:receive()
end

parallel.children = setmetatable({}, Children)

---@return table process
function parallel.fork()
   parallel.nchildren = parallel.nchildren + 1
   parallel.children[parallel.nchildren] = Process.start(parallel.nchildren)
   return parallel.children[parallel.nchildren]
end

---@param count integer
---@return table children those that it started
function parallel.nfork(count)
   if type(count) ~= 'number' then error('parallel.nfork: expected a number, as there are no remote processes', 2) end
   local started = setmetatable({}, Children)
   for _ = 1, count do
      local child = parallel.fork()
      started[child.id] = child
   end
   return started
end

parallel.sfork = parallel.nfork

--- In a child: waits for the parent's `join`, and gives its message.
function parallel.yield()
   local message = parallel.parent:receive()
   parallel.parent:send '!'
   return message
end

--- Waits until the children's code has ended.
function parallel.sync(children)
   local waited = children or parallel.children
   waited:sync()
end

--- Ends each child, at its next `send`, `receive` or `yield`.
function parallel.close()
   for id, child in pairs(parallel.children) do
      child:close()
      parallel.children[id] = nil
   end
   parallel.nchildren = 0
end

function parallel.print(...)
   print(('<parallel#%03d>'):format(parallel.id), ...)
end

for _, name in ipairs{'addremote', 'calibrate'} do
   parallel[name] = function() error(('parallel.%s: there are no remote processes here'):format(name), 2) end
end

parallel._finalizer = newproxy(true)
getmetatable(parallel._finalizer).__gc = parallel.close

-- The rock sets this global.
rawset(_G, 'parallel', parallel)

return parallel
