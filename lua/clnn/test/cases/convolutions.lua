local calls = require 'clnn.test.calls'

local direct, inputs, learnt = calls.direct, calls.inputs, calls.learnt

local BUFFERED = learnt('buffer buffer2 ...')
local DILATED = learnt('buffer buffer2 ...', 'buffer ...')
local MAPPED = learnt('...', 'bias ...')

-- One pair is listed twice, and one not at all.
local function connections()
   return torch.DoubleTensor{{1, 1}, {3, 1}, {2, 2}, {1, 2}, {3, 1}}
end

local function map(name)
   return {
      name = name,
      build = function() return nn[name](connections(), 3, 2, 1, 2) end,
      direct = direct(name, MAPPED, {connections(), 3, 2, 1, 2}, {{5, 2, 3}, {2}}),
      inputs = name == 'SpatialConvolutionMap' and inputs(3, 6, 5) or {{3, 4, 3}},
   }
end

local function row(featuresFirst)
   return {
      name = 'TemporalRowConvolution/' .. (featuresFirst and 'features first' or 'frames first'),
      arguments = {4, 3, 2, featuresFirst},
      direct = direct('TemporalRowConvolution', BUFFERED, {3, 2, 0, featuresFirst}, {{4, 1, 3}, {4}}),
      inputs = featuresFirst and inputs(4, 8) or inputs(8, 4),
   }
end

-- The CPU gives the weight four dimensions when it first runs.
local function depthWise()
   local module = nn.SpatialDepthWiseConvolution(3, 2, 3, 3, 2, 2, 1, 1)
   module.weight:resize(2, 3, 3, 3)
   module.gradWeight:resize(2, 3, 3, 3)
   return module
end

-- Torch7 cannot call its own unfolded_copy from Lua, but a convolution whose filters pick one tap each does the same.
local function unfolding()
   local module = nn.SpatialConvolution(2, 12, 3, 2, 2, 1, 1, 0)
   module.weight:copy(torch.eye(12))
   module.bias:zero()
   return module
end

local unfolded = {
   forward = function(THNN, self, input)
      THNN.unfolded_copy(self.output:resize(12, 4, 3), input, 3, 2, 2, 1, 1, 0, 2, 6, 5, 3, 4)
   end,
   backward = function(THNN, self, input, gradOutput)
      THNN.unfolded_acc(gradOutput, self.gradInput:resizeAs(input):zero(), 3, 2, 2, 1, 1, 0, 2, 6, 5, 3, 4)
   end,
}

return {
   {name = 'TemporalConvolution', arguments = {3, 4, 3, 2}, inputs = inputs(8, 3)},
   {name = 'TemporalConvolution2', arguments = {3, 4, 3, 2, 1}, inputs = inputs(8, 3)},
   row(false),
   row(true),

   {name = 'SpatialConvolution', arguments = {2, 3, 3, 2, 2, 1, 1, 0}, inputs = inputs(2, 5, 8)},
   {name = 'SpatialConvolution/no bias', input = {2, 3, 4, 3},
      build = function() return nn.SpatialConvolution(3, 2, 1, 1, 2, 2):noBias() end},
   {name = 'SpatialConvolutionMM', arguments = {2, 3, 2, 3, 1, 2, 0, 1}, inputs = inputs(2, 6, 5)},
   {name = 'SpatialDilatedConvolution', arguments = {2, 3, 3, 2, 2, 1, 1, 0, 2, 3}, inputs = inputs(2, 6, 8)},
   {name = 'SpatialFullConvolution', arguments = {2, 3, 3, 2, 3, 2, 1, 0, 2, 1}, inputs = inputs(2, 3, 4)},
   calls.classless{name = 'SpatialFullDilatedConvolution', inputs = inputs(2, 3, 4),
      direct = direct('SpatialFullDilatedConvolution', DILATED, {3, 2, 3, 2, 1, 0, 2, 3, 2, 1}, {{2, 3, 2, 3}, {3}})},
   {name = 'SpatialDepthWiseConvolution', build = depthWise, inputs = inputs(3, 6, 6),
      direct = direct('SpatialDepthWiseConvolution', BUFFERED, {3, 3, 2, 2, 1, 1}, {{2, 3, 3, 3}, {2, 3}})},
   {name = 'SpatialConvolutionLocal', arguments = {2, 3, 6, 5, 3, 2, 2, 1, 1, 0}, inputs = inputs(2, 5, 6),
      direct = direct('SpatialConvolutionLocal', BUFFERED, {3, 2, 2, 1, 1, 0, 6, 5, 3, 4},
         {{4, 3, 3, 2, 2, 3}, {3, 4, 3}})},
   map('SpatialConvolutionMap'),
   map('SpatialFullConvolutionMap'),

   {name = 'VolumetricConvolution', arguments = {2, 3, 2, 3, 1, 1, 2, 3, 0, 1, 0}, inputs = inputs(2, 4, 5, 6),
      direct = direct('VolumetricConvolution', DILATED, {1, 2, 3, 0, 1, 0}, {{3, 2, 2, 1, 3}, {3}})},
   {name = 'VolumetricDilatedConvolution', arguments = {2, 3, 2, 3, 2, 1, 2, 3, 0, 1, 0, 2, 1, 3},
      direct = direct('VolumetricDilatedConvolution', DILATED, {2, 3, 2, 1, 2, 3, 0, 1, 0, 2, 1, 3},
         {{3, 2, 2, 2, 3}, {3}}),
      inputs = inputs(2, 4, 7, 5)},
   {name = 'VolumetricFullConvolution', arguments = {2, 3, 2, 3, 1, 1, 2, 3, 0, 1, 0, 0, 1, 2},
      direct = direct('VolumetricFullConvolution', BUFFERED, {1, 2, 3, 0, 1, 0, 0, 1, 2}, {{2, 3, 2, 1, 3}, {3}}),
      inputs = inputs(2, 2, 3, 4)},
   calls.classless{name = 'VolumetricFullDilatedConvolution', inputs = inputs(2, 2, 3, 4),
      direct = direct('VolumetricFullDilatedConvolution', BUFFERED, {1, 2, 3, 0, 1, 0, 2, 1, 3, 0, 1, 2},
         {{2, 3, 2, 2, 3}, {3}})},

   {name = 'unfolded', input = {2, 5, 6}, build = unfolding, direct = unfolded, keepParameters = true},
}
