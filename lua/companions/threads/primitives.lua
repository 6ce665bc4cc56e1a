-- Thread, Mutex and Condition. Each is a number, its id, that any Lua state can make an object of.

local native = require('cltorch_companions').threads
local preamble = require 'cltorch.threadPreamble'

local primitives = {}

--- Makes a class whose objects hold the id that `start` gives for the constructor's arguments.
function primitives.class(name, start)
   local class = {}
   class.__index = class
   function class.new(...) return setmetatable({_id = start(...)}, class) end
   function class:id() return self._id end
   function class:__tostring() return ('threads.%s <%x>'):format(name, self._id or 0) end

   function class:free()
      if self._id then native.release(self._id) end
      self._id = nil
   end

   return setmetatable(class, {__call = function(_, ...) return class.new(...) end})
end

local function liveId(object)
   return object._id or error('threads: the object has been freed', 3)
end

local function newOrExisting(create)
   return function(id) return id and native.retain(id) or create() end
end

local Mutex = primitives.class('Mutex', newOrExisting(native.newMutex))
function Mutex:lock() native.lock(liveId(self)) end
function Mutex:unlock() native.unlock(liveId(self)) end

local Condition = primitives.class('Condition', newOrExisting(native.newCondition))
function Condition:wait(mutex) native.wait(liveId(self), liveId(mutex)) end
function Condition:signal() native.signal(liveId(self)) end

local Thread = primitives.class('Thread', function(code)
   if type(code) ~= 'string' then error('threads.Thread: Lua code in a string expected, got ' .. type(code), 3) end
   return native.newThread(preamble() .. "require 'cltorch.torch' " .. code)
end)

local release = Thread.free
function Thread:free()
   if self._id then native.join(self._id) end
   release(self)
end

primitives.Mutex, primitives.Condition, primitives.Thread = Mutex, Condition, Thread
return primitives
