-- A bounded queue between threads. Queue(capacity [, serializer]) makes one, and Queue(id [, serializer]) reaches one.

require 'cltorch.torch'
local native = require('cltorch_companions').threads
local primitives = require 'companions.threads.primitives'

local Queue = primitives.class('Queue', function(number)
   if type(number) ~= 'number' or number < 1 then error('threads.Queue: a positive size expected', 3) end
   return number >= native.firstId and native.retain(number) or native.newQueue(number)
end)

local new = Queue.new
function Queue.new(number, serializer)
   local queue = new(number)
   queue.serialize = serializer or 'threads.serialize'
   return queue
end

--- Makes a string of any values.
function Queue:encode(...)
   return require(self.serialize).save{n = select('#', ...), ...}:string()
end

function Queue:decode(bytes)
   local values = require(self.serialize).load(torch.CharStorage():string(bytes))
   return unpack(values, 1, values.n)
end

--- Waits for room. The label is a word that can be read even where the bytes cannot be decoded.
function Queue:put(label, bytes)
   native.push(self._id, label .. '\n' .. (bytes or ''))
end

--- Waits for a message, and gives its label and its bytes.
function Queue:take()
   local message
   repeat message = native.pop(self._id) until message
   local split = message:find('\n', 1, true)
   return message:sub(1, split - 1), message:sub(split + 1)
end

--- Waits for a moment at most, and says whether there is a message.
function Queue:hasMessage()
   return native.hasMessage(self._id)
end

function Queue:isFull()
   return native.isFull(self._id)
end

function Queue:addjob(callback, ...)
   self:put('job', self:encode(callback, ...))
end

local function call(callback, ...) return callback(...) end

function Queue:dojob()
   return call(self:decode(select(2, self:take())))
end

return Queue
