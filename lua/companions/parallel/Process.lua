-- One end of the link between a parent and a child. A message's label is 'value', 'code' or 'stop' on its way to the
-- child, and 'value', 'failed' or 'ended' on its way back.

local Queue = require 'companions.threads.queue'
local primitives = require 'companions.threads.primitives'

-- As many messages may wait as with ZeroMQ, which the rock uses.
local CAPACITY = 1000
local CHILD = "require 'companions.parallel.Process'.serve(%d, %d, %d, %d)"
-- Raised in a child, to end it.
local STOP = {}

local Process = {}
Process.__index = Process

---@param id integer
---@return table process the parent's end
function Process.start(id)
   -- `closing` is full once the child is to end.
   local self = setmetatable({id = id, outbox = Queue(CAPACITY), inbox = Queue(CAPACITY), closing = Queue(1)}, Process)
   self.thread = primitives.Thread(CHILD:format(id, self.outbox:id(), self.inbox:id(), self.closing:id()))
   return self
end

--- What a child's thread runs.
function Process.serve(id, inboxId, outboxId, closingId)
   local parallel = require 'companions.parallel'
   local parent = {id = 0, inbox = Queue(inboxId), outbox = Queue(outboxId), closing = Queue(closingId)}
   parallel.id, parallel.parent = id, setmetatable(parent, Process)
   package.loaded.parallel = parallel
   local label, code = parent.inbox:take()
   local done, problem = xpcall(function()
      if label == 'value' then error 'it was sent a message before its code: call exec first' end
      if label == 'code' then assert(loadstring(code))() end
   end, function(raised) return raised == STOP and STOP or debug.traceback(tostring(raised), 2) end)
   if done or problem == STOP then parent.outbox:put 'ended' else parent.outbox:put('failed', problem) end
   for _, queue in ipairs{parent.inbox, parent.outbox, parent.closing} do queue:free() end
end

--- Gives a child its code. A function goes without its upvalues.
---@param code function|string
function Process:exec(code)
   self.outbox:put('code', type(code) == 'function' and string.dump(code) or code)
end

--- Sends a copy of a value.
function Process:send(value)
   if self.closing:isFull() then error(STOP) end
   self.outbox:put('value', self.outbox:encode(value))
end

-- Gives the next message's bytes, or nothing once the child has ended.
local function take(self)
   if self.hasEnded then return nil end
   local label, bytes = self.inbox:take()
   if label == 'stop' then error(STOP) end
   self.hasEnded = label == 'ended' or label == 'failed'
   if label == 'failed' then error(('parallel: child %d failed: %s'):format(self.id, bytes), 0) end
   return not self.hasEnded and bytes or nil
end

--- Waits for a value. With 'noblock', gives nil if none has come.
function Process:receive(mode)
   if self.closing:isFull() then error(STOP) end
   local bytes = self.unread and table.remove(self.unread, 1)
   if not bytes and (mode ~= 'noblock' or self.inbox:hasMessage()) then bytes = take(self) end
   if bytes then return self.inbox:decode(bytes) end
   if mode ~= 'noblock' then error(('parallel: child %d has ended, and will send nothing'):format(self.id), 0) end
end

--- Waits for the child to `yield`, which gives it the message.
function Process:join(message)
   self:send(message or '')
   self:receive()
end

--- Waits until the child's code has ended. What it sent can still be received.
function Process:sync()
   self.unread = self.unread or {}
   for bytes in take, self do table.insert(self.unread, bytes) end
end

function Process:close()
   self.closing:put 'stop'
   if not self.outbox:isFull() then self.outbox:put 'stop' end
   while not self.hasEnded do pcall(take, self) end
   self.thread:free()
   for _, queue in ipairs{self.inbox, self.outbox, self.closing} do queue:free() end
end

return Process
