-- Large tensors get programs of their own. They must agree with the general one, which clnn.test checks, run on a few
-- planes at a time.

require 'clnn'

local PLANES, HEIGHT, WIDTH = 96, 53, 58

local layers = {
   ['3x3 maximum at stride 2'] = function() return nn.SpatialMaxPooling(3, 3, 2, 2, 1, 0):ceil() end,
   ['2x2 maximum'] = function() return nn.SpatialMaxPooling(2, 2) end,
   ['padded average'] = function() return nn.SpatialAveragePooling(3, 3, 2, 2, 1, 1):setCountExcludePad() end,
   ['adaptive maximum'] = function() return nn.SpatialAdaptiveMaxPooling(31, 29) end,
   ['reflection'] = function() return nn.SpatialReflectionPadding(3, 1, 2, -1) end,
   ['bilinear upsampling'] = function() return nn.SpatialUpSamplingBilinear{owidth = 70, oheight = 41} end,
}

describe('on large tensors', function()
   for name, build in require('pl.tablex').sort(layers) do
      it(name .. ' agrees with the general program, and repeats itself', function()
         torch.manualSeed(1)
         local whole, part = build():cl(), build():cl()
         local input = torch.randn(PLANES, HEIGHT, WIDTH):cl()
         local output = whole:forward(input)
         local gradOutput = torch.randn(output:size()):cl()
         local gradInput = whole:backward(input, gradOutput):float()
         for first = 1, PLANES, 12 do
            local planes = {{first, first + 11}}
            assert.is_true((part:forward(input[planes]):float() - output[planes]:float()):abs():max() < 1e-5)
            local gradient = part:backward(input[planes], gradOutput[planes]):float()
            assert.is_true((gradient - gradInput[planes]):abs():max() < 1e-5)
         end
         assert.are.equal(0, whole:backward(input, gradOutput):float():ne(gradInput):sum())
      end)
   end
end)
