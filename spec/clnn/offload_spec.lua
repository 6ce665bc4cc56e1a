-- Which convolutions of host tensors go to a device. A CPU device takes only doubles that it may compute in floats, so
-- these tests ask for that.

local passes = require('spec.runtime.support').passes
local itStandalone = require('spec.support').itStandalone

describe('a convolution of host tensors', function()
   itStandalone('goes to the device if it is large, and gives what the host gives', function()
      passes('CLTORCH_DOUBLES=0', function()
         local cost, near = require('spec.support').cost, require('spec.clnn.support').near
         local layer, input = nn.SpatialConvolution(64, 64, 5, 5), torch.randn(4, 64, 12, 14)
         local twin, gradient = layer:clone(), torch.randn(4, 64, 8, 10)
         layer.gradWeight:fill(1)
         twin.gradWeight:fill(1)
         local function passesOf(module, samples, gradients)
            return cost(function()
               module:forward(samples)
               module:backward(samples, gradients, 0.5)
            end)
         end
         assert(passesOf(layer, input, gradient).launches >= 3)
         -- One sample is too little work for the trip.
         for sample = 1, 4 do
            assert(passesOf(twin, input[sample], gradient[sample]).uploads == 0)
            near(twin.output, layer.output[sample])
            near(twin.gradInput, layer.gradInput[sample])
         end
         near(twin.gradWeight, layer.gradWeight)
      end)
   end)

   itStandalone('stays on the host with CLTORCH_OFFLOAD=0', function()
      passes('CLTORCH_DOUBLES=0 CLTORCH_OFFLOAD=0', function()
         local layer, input = nn.SpatialConvolution(64, 64, 5, 5), torch.randn(4, 64, 12, 14)
         assert(require('spec.support').cost(function() layer:forward(input) end).uploads == 0)
      end)
   end)
end)
