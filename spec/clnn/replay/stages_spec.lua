local support = require 'spec.clnn.replay.support'

describe('a pass of many modules', function()
   local function deepNetwork(blocks)
      local network = nn.Sequential()
      for _ = 1, blocks do network:add(support.chain(support.linear(), nn.Tanh())):add(nn.MulConstant(1.5)) end
      return network:cl()
   end

   it('is replayed in three stages, and a short one whole', function()
      for blocks, replays in pairs{[10] = 1, [40] = 3} do
         local input = support.batch()
         local network = support.warmedUp(deepNetwork(blocks), input)
         assert.equal(replays, support.replaysOf(function() network:forward(input) end))
         assert.equal(replays, support.replaysOf(function() network:backward(input, network.output) end))
      end
   end)

   it('gives the same results, also when a module in a later stage changes', function()
      assert.truthy(0 < support.compare(function(seen)
         local network = deepNetwork(40)
         local _, gradients = network:getParameters()
         gradients:zero()
         for step = 1, 10 do
            local input = support.batch()
            network:get(50).constant_scalar = step < 7 and 1.5 or 2
            support.note(seen, {network:forward(input), network:backward(input, input), gradients})
         end
      end))
   end)
end)
