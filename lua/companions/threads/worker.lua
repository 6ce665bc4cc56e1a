-- What each thread of a pool runs. A message's label is the number of a job, or one of the orders 'specific', 'shared'
-- and 'stop'. Each but the last gets one reply, labelled 'THREAD LABEL OUTCOME'.

local Queue = require 'companions.threads.queue'

local function call(callback, ...) return callback(...) end

local function withTraceback(problem)
   return (debug.traceback(tostring(problem), 2))
end

return function(thread, serializer, sharedId, ownId, repliesId)
   local queues = {shared = Queue(sharedId, serializer), specific = Queue(ownId, serializer)}
   local replies = Queue(repliesId, serializer)
   local source = queues.specific
   _G.__threadid = thread

   local function run(bytes) return replies:encode(call(source:decode(bytes))) end

   for label, bytes in function() return source:take() end do
      if label == 'stop' then break end
      local done, reply = true, nil
      if queues[label] then source = queues[label] else done, reply = xpcall(run, withTraceback, bytes) end
      replies:put(('%d %s %s'):format(thread, label, done and 'done' or 'failed'), reply)
   end
   for _, queue in ipairs{queues.shared, queues.specific, replies} do queue:free() end
end
