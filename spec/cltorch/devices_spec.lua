require 'cltorch'
local support = require 'spec.runtime.support'

describe('two devices', function()
   it('exchange tensors by copy, and refuse to compute across', function()
      support.passes('POCL_DEVICES="pthread pthread"', function()
         local T, compare = torch.ClTensor, require 'cltorch.test.compare'
         cltorch.setAllowNonGpus(1)
         cltorch.setDevice(1)
         local here = T{{3, 1}, {2, 4}}
         local there, extra = cltorch.withDevice(2, function() return T(2, 2):copy(here:t()):add(1), 'extra' end)
         assert(here:getDevice() == 1 and there:getDevice() == 2 and cltorch.getDevice() == 1 and extra == 'extra')
         compare(there, torch.DoubleTensor{{4, 3}, {2, 5}})

         -- Results go where their inputs are, whichever device is current.
         for _, result in ipairs{there + 1, there:index(1, torch.LongTensor{2}), there:mean(1), there:sort()} do
            assert(result:getDevice() == 2)
         end
         for _, mixed in ipairs{
            function() return here + there end,
            function() return here * there end,
            function() return here:maskedSelect(there) end,
            function() return here:gather(1, there) end,
            function() return torch.cat(here, there) end,
            function() return here:map_on_gpu(there, 'x = y') end,
         } do
            local ok, message = pcall(mixed)
            assert(not ok and message:find 'different devices', message)
         end
         compare(here, torch.DoubleTensor{{3, 1}, {2, 4}})

         assert(not pcall(cltorch.withDevice, 2, error) and cltorch.getDevice() == 1)
         cltorch.manualSeedAll(1)
         cltorch.manualSeed(2)
         assert(cltorch.initialSeed() == 2 and cltorch.withDevice(2, cltorch.initialSeed) == 1)
      end)
   end)
end)

describe('a device', function()
   it('keeps the order of calls on every stream', function()
      cltorch.reserveStreams(2)
      local x = torch.ClTensor{1}
      cltorch.setStream(1)
      x:add(1)
      local event = cltorch.Event()
      cltorch.setStream(2)
      event:waitOn()
      cltorch.streamWaitFor(2, {1})
      cltorch.streamBarrierMultiDevice{{1, 2}}
      x:mul(3)
      cltorch.streamSynchronize(2)
      assert.are.same({6, 2, 2}, {x[1], cltorch.getStream(), cltorch.getNumStreams()})
      cltorch.setDefaultStream()
      assert.are.equal(0, cltorch.getStream())
   end)

   it('gives back its pooled memory on a reset, and keeps its tensors', function()
      local kept = torch.ClTensor{5}
      torch.ClTensor(1000):zero()
      cltorch.deviceReset()
      assert.are.same({0, 5}, {cltorch.memoryStats().pooled, kept[1]})
   end)

   it('takes a new seed from torch.seed and cltorch.seed', function()
      torch.manualSeed(1)
      assert.are.equal(1, cltorch.initialSeed())
      assert.are.equal(torch.seed(), cltorch.initialSeed())
      assert.are.equal(cltorch.seed(), cltorch.initialSeed())
      assert.are_not.equal(1, cltorch.initialSeed())
   end)
end)
