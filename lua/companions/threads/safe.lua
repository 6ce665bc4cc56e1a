-- threads.safe(action, [mutex]): a function that runs `action` on one thread at a time.

local Mutex = require('companions.threads.primitives').Mutex

return function(action, mutex)
   if type(action) ~= 'function' then error('threads.safe: a function expected, got ' .. type(action), 2) end
   -- A mutex made here is never freed, as a copy of the function in another state may outlive this one.
   local id = (mutex or Mutex()):id()

   -- This is sent to other states with its upvalues, so it has only those two.
   return function(...)
      local lock = require('companions.threads.primitives').Mutex(id)
      local function finish(done, ...)
         lock:unlock()
         lock:free()
         if not done then error((...), 0) end
         return ...
      end
      lock:lock()
      return finish(pcall(action, ...))
   end
end
