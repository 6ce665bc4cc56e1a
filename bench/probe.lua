-- Loaded into char-rnn with `th -l bench.probe`. The script calls optim.rmsprop once a batch, and then reads a norm,
-- which waits for the device. So the time from one call to the next is that of a whole batch, by the wall clock.

require 'torch'
require 'optim'

local rmsprop, timer, launches = optim.rmsprop, nil, 0

function optim.rmsprop(...)
   local total = cltorch and cltorch.stats().launches or 0
   if timer then
      local peak = cltorch and cltorch.memoryStats().peak or 0
      local time, line = timer:time(), 'seconds=%.6f processor=%.6f launches=%d peak=%.0f\n'
      io.write(line:format(time.real, time.user + time.sys, total - launches, peak))
   end
   timer, launches = torch.Timer(), total
   return rmsprop(...)
end
