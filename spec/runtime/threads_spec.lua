local support = require 'spec.runtime.support'

local hasThreads = package.searchpath('threads', package.path) and not torch._standalone
local withThreads = hasThreads and it or function(name) pending(name .. " (needs Torch7's threads package)") end

describe('Lua states on several threads', function()
   withThreads('compute at once on shared ClTensors, which outlive them', function()
      support.passes('', function()
         local threads = require 'threads'
         threads.Threads.serialization 'threads.sharedserialize'
         local pool = threads.Threads(4, function() require 'clnn' end)
         local shared, made = torch.ClTensor(16, 8):zero(), {}
         for job = 1, 16 do
            pool:addjob(function()
               local square = torch.ClTensor(8, 8):fill(job)
               for _ = 1, 50 do shared[job]:add((square * square)[1]):add(square:sum()) end
               return square
            end, function(square) made[job] = square end)
         end
         pool:terminate()
         collectgarbage()
         for job = 1, 16 do
            local expected = 50 * (8 * job * job + 64 * job)
            assert(shared[job]:min() == expected and shared[job]:max() == expected and made[job]:sum() == 64 * job)
         end
      end)
   end)
end)
