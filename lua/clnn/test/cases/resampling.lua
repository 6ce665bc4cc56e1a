local calls = require 'clnn.test.calls'

local direct, inputs, plain = calls.direct, calls.inputs, calls.plain

local sampler = {
   forward = function(_, self, input)
      local given = {input = input[1], grid = input[2]}
      calls.invoke('SpatialGridSamplerBilinear_updateOutput', 'input grid output', self, given)
   end,
   backward = function(_, self, input, gradOutput)
      local given = {input = input[1], grid = input[2], gradOutput = gradOutput}
      calls.invoke('SpatialGridSamplerBilinear_updateGradInput', 'input buffer grid buffer2 gradOutput', self, given)
      self.gradInput = {self.buffer, self.buffer2}
   end,
}

return {
   {name = 'SpatialReflectionPadding', arguments = {3, 2, 1, 0}, inputs = inputs(2, 3, 4)},
   {name = 'SpatialReflectionPadding/cropping', arguments = {-1, 3, 2, -2}, input = {2, 5, 4}},
   {name = 'SpatialReplicationPadding', arguments = {5, 2, 1, 0}, inputs = {{2, 3, 4}, {2, 2, 1, 1}}},
   {name = 'SpatialReplicationPadding/cropping', arguments = {-1, 3, 2, -2}, input = {2, 5, 4}},
   {name = 'VolumetricReplicationPadding', arguments = {2, -1, 0, 1, 3, 2}, inputs = inputs(2, 2, 3, 4),
      direct = direct('VolumetricReplicationPadding', plain('...'), {2, -1, 0, 1, 3, 2})},

   {name = 'SpatialUpSamplingNearest', arguments = {3}, inputs = inputs(2, 3, 4)},
   {name = 'SpatialUpSamplingBilinear', arguments = {2}, inputs = inputs(2, 3, 4)},
   {name = 'SpatialUpSamplingBilinear/to a size', arguments = {{owidth = 3, oheight = 7}},
      inputs = {{2, 2, 3, 8}, {1, 2, 1, 3}}},
   {name = 'UpSampling/nearest', arguments = {2, 'nearest'}, input = {2, 2, 2, 3, 4},
      direct = direct('VolumetricUpSamplingNearest', plain('2'))},
   {name = 'UpSampling/trilinear', arguments = {{odepth = 3, oheight = 7, owidth = 5}, 'linear'},
      input = {2, 2, 2, 3, 4},
      direct = direct('VolumetricUpSamplingTrilinear',
         {forward = 'input output 3 7 5', backward = 'gradOutput gradInput 2 2 2 3 4 3 7 5'})},

   calls.classless{name = 'SpatialGridSamplerBilinear', input = {{2, 3, 4, 5}, {2, 3, 4, 2}}, range = {-1.4, 1.4},
      direct = sampler},
}
