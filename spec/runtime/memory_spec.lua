require 'clnn'
local support = require 'spec.runtime.support'

describe('device memory', function()
   it('is reclaimed from garbage without collectgarbage', function()
      support.passes('CLTORCH_MEMORY_LIMIT=32MiB', function()
         collectgarbage 'stop'
         local last
         for i = 1, 200 do last = torch.ClTensor(2^20 + i):fill(i) end
         assert(last[1] == 200)
         local x = torch.ClTensor()
         for _ = 1, 100 do x:resize(2^21):fill(1):set() end
      end)
   end)

   it('does not pile up as garbage where there is no limit', function()
      support.passes('', function()
         collectgarbage 'stop'
         for _ = 1, 500 do torch.ClTensor(2^22) end
         assert(cltorch.memoryStats().peak < 2^28)
      end)
   end)

   it('starts no collections for the scratch memory of a loop', function()
      support.passes('', function()
         local function pass()
            for _, scratch in ipairs{torch.ClTensor(2^26), torch.ClTensor(1)} do scratch:set() end
         end
         pass()
         collectgarbage 'stop'
         local witness = setmetatable({{}}, {__mode = 'v'})
         for _ = 1, 5 do pass() end
         assert(witness[1], 'garbage was collected')
      end)
   end)

   it('is taken back from the transformed filters that are kept', function()
      support.passes('CLTORCH_MEMORY_LIMIT=64MiB CLTORCH_CONVOLUTION=winograd CLTORCH_PROFILE=gpu', function()
         local layer, input = nn.SpatialConvolution(128, 128, 3, 3):cl(), torch.ClTensor(1, 128, 6, 6):uniform()
         local first = layer:forward(input):float()
         local plain = cltorch.memoryStats().inUse
         for _ = 1, 8 do assert(layer:forward(input):float():equal(first)) end
         assert(cltorch.memoryStats().inUse > plain + 2e6, 'nothing was kept')
         torch.ClByteTensor(2^26 - plain - 2^20):set()
         assert(layer:forward(input):float():equal(first))
      end)
   end)

   it('runs out with an error that gives the figures, and loses nothing', function()
      support.passes('CLTORCH_MEMORY_LIMIT=32MiB', function()
         local kept = torch.ClTensor(2^22):fill(3):add(1)
         for _, grow in ipairs{torch.ClTensor, function(size) kept:resize(size) end} do
            local done, message = pcall(grow, 2^23)
            assert(not done and message:find 'memory' and message:find 'in use' and message:find 'available', message)
         end
         assert(kept:nElement() == 2^22 and kept:add(1):min() == 5 and kept:max() == 5)
      end)
   end)

   it('refuses a tensor of 2^31 elements, real or expanded', function()
      assert.error_matches(function() torch.ClTensor(2^16, 2^15) end, 'limit is 2^31 - 1', nil, true)
      assert.error_matches(function() torch.ClTensor{1}:expand(2^31):sum() end, 'limit is 2^31 - 1', nil, true)
      assert.equal(2, torch.ClTensor{1}:add(1)[1])
   end)

   it("does not pile up in the driver's queue when nothing is read", function()
      if jit.os ~= 'Linux' then return pending "the process's size is read from /proc" end
      support.passes('', function()
         local a, c = torch.ClTensor(96, 96):fill(1), torch.ClTensor(96, 96)
         local function kibAfter(products)
            for _ = 1, products do c:mm(a, a) end
            local size = tonumber(io.open('/proc/self/status'):read('*a'):match 'VmRSS:%s*(%d+)')
            assert(c:min() == 96)
            return size
         end
         -- The process's size levels off during the first loop, some 30 MB above where a short loop leaves it.
         local before = kibAfter(1e5)
         local growth = kibAfter(3e5) - before
         assert(growth < 32768, growth .. ' KiB more')
      end)
   end)

   it('stays level over ever-changing shapes', function()
      local function churn(from)
         for size = from, from + 300 do assert.equal(size, torch.ClTensor(size):zero():add(1):sum()) end
         collectgarbage()
         return cltorch.memoryStats().inUse
      end
      assert.is_true(churn(1) >= churn(301))
   end)
end)
