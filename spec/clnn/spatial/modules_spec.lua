require 'clnn'

local THNN = torch.ClTensor.THNN

local function T(values) return torch.FloatTensor(values):cl() end
local function flat(tensor) return tensor:float():contiguous():view(-1):totable() end
local function ones(...) return torch.ClTensor(...):fill(1) end

local function unit(module)
   module.weight:fill(1)
   module.bias:zero()
   return module:cl()
end

local function refuses(text, action, ...)
   local done, message = pcall(action, ...)
   if done then done, message = pcall(cltorch.synchronize) end
   assert.is_false(done)
   assert.is_truthy(message:find(text, 1, true), message)
end

describe('layers with a geometry', function()
   it('give values worked out by hand', function()
      local padded = torch.ClTensor()
      THNN.SpatialReflectionPadding_updateOutput(T{{{1, 2, 3}}}, padded, 1, 1, 0, 0)
      assert.are.same({2, 1, 2, 3, 2}, flat(padded))
      local transposed = unit(nn.SpatialFullConvolution(1, 1, 2, 2, 2, 2))
      assert.are.same({1, 1, 2, 2, 1, 1, 2, 2}, flat(transposed:forward(T{{{1, 2}}})))
      assert.are.same({7, 7, 7, 7}, flat(nn.SpatialUpSamplingNearest(2):cl():forward(T{{{7}}})))
      assert.are.same({3, 5}, flat(unit(nn.TemporalConvolution(1, 1, 2)):forward(T{{1}, {2}, {3}})))
   end)

   it('convolve oblong planes depthwise, with the outputs of one plane together', function()
      local output = torch.ClTensor()
      THNN.SpatialDepthWiseConvolution_updateOutput(T{{{1, 2, 3}}, {{4, 5, 6}}}, output, T{{1, 0, 0, 1}, {1, 1, 2, 0}},
         T{{0, 100}, {10, 0}}, nil, nil, 2, 1, 1, 1, 0, 0)
      assert.are.same({1, 2, 13, 15, 105, 106, 8, 10}, flat(output))
   end)

   it('adjust a dilated transposed convolution by more than its stride', function()
      local input, weight, output, gradInput = T{{{1, 2}}}, T{{{{1, 10}}}}, torch.ClTensor(), torch.ClTensor()
      local geometry = {2, 1, 1, 1, 0, 0, 3, 1, 2, 0}
      THNN.SpatialFullDilatedConvolution_updateOutput(input, output, weight, T{100}, nil, nil, unpack(geometry))
      assert.are.same({101, 102, 100, 110, 120, 100, 100}, flat(output))
      local gradOutput = T{{{1, 2, 3, 4, 5, 6, 7}}}
      THNN.SpatialFullDilatedConvolution_updateGradInput(input, gradOutput, gradInput, weight, nil, unpack(geometry))
      assert.are.same({41, 52}, flat(gradInput))
   end)

   it('keep pooling indices on the device, as positions in the plane, and take the first of equal maxima', function()
      local pooling = nn.SpatialMaxPooling(2, 2):cl()
      assert.are.same({5, 8}, flat(pooling:forward(T{{{1, 5, 2, 3}, {5, 0, 4, 8}}})))
      assert.are.equal('torch.ClTensor', torch.type(pooling.indices))
      assert.are.same({2, 8}, flat(pooling.indices))
   end)

   it('pass no gradient through a window that has no maximum', function()
      local pooling, input = nn.SpatialMaxPooling(2, 1):cl(), T{{{-math.huge, 0 / 0, 0 / 0, 3}}}
      assert.are.equal(3, flat(pooling:forward(input))[2])
      assert.are.same({0, 0, 0, 2}, flat(pooling:backward(input, T{{{1, 2}}})))
   end)

   it('let the last of repeated indices win when unpooling', function()
      local output = torch.ClTensor()
      THNN.SpatialMaxUnpooling_updateOutput(T{{{5, 6, 7}}}, output, T{{{2, 4, 2}}}, 2, 2)
      assert.are.same({0, 7, 0, 6}, flat(output))
   end)

   it('follow an input that changes its size, without gradWeight and without column buffers', function()
      local convolution = unit(nn.SpatialConvolutionMM(2, 1, 3, 3))
      convolution.gradWeight, convolution.gradBias = nil, nil
      local net = nn.Sequential():add(convolution):add(nn.SpatialMaxPooling(2, 2):ceil():cl())
      for _, side in ipairs{9, 4, 12} do
         local input, cells = ones(2, side, side), math.ceil((side - 2) / 2) ^ 2
         assert.are.equal(18 * cells, net:forward(input):sum())
         assert.are.equal(18 * cells, net:updateGradInput(input, net.output:clone():fill(1)):sum())
      end
      assert.are.equal(0, convolution.finput:nElement() + convolution.fgradInput:nElement())
   end)

   it('may write over their input', function()
      local tensor = T{{{1, 2, 3}}}
      THNN.SpatialReplicationPadding_updateOutput(tensor, tensor, 1, -1, 0, 0)
      assert.are.same({1, 1, 2}, flat(tensor))
   end)

   it('hold nothing of the device after float()', function()
      local pooling = nn.SpatialMaxPooling(2, 2)
      local net = nn.Sequential():add(nn.SpatialConvolution(1, 3, 2, 2)):add(nn.SpatialCrossMapLRN(3)):add(pooling)
      net:add(nn.SpatialMaxUnpooling(pooling)):cl()
      local input = torch.randn(1, 5, 5):float()
      local output = net:forward(input:cl()):float()
      assert.is_nil(torch.serialize(net:float()):find('torch.Cl', 1, true))
      local again = torch._standalone and net:cl():forward(input:cl()):float() or net:forward(input)
      assert.is_true((again - output):abs():max() < 1e-5)
   end)

   it('name what is wrong', function()
      local function forward(module, ...) module:cl():forward(ones(...)) end
      refuses('must be greater than zero', forward, nn.SpatialMaxPooling(0, 2, 1, 1), 1, 4, 4)
      refuses('dW: -1 must not be negative', forward, nn.SpatialAveragePooling(2, 2, -1, 1), 1, 4, 4)
      refuses('too small for a kernel of 5x5', forward, nn.SpatialMaxPooling(5, 5), 1, 4, 4)
      refuses('at most half of the kernel', forward, nn.SpatialMaxPooling(2, 2, 1, 1, 2, 0), 1, 4, 4)
      refuses('is too large', forward, nn.SpatialMaxPooling(2, 2, 2^32 + 1, 1), 1, 4, 4)
      refuses('expected a 3D or 4D (batch mode) input, got 4x4', forward, nn.SpatialMaxPooling(2, 2), 4, 4)
      refuses('expected an input of 3 planes', forward, nn.SpatialConvolution(3, 1, 2, 2), 2, 4, 4)
      refuses('must be less than the side of 4', THNN.SpatialReflectionPadding_updateOutput, ones(1, 4, 4), ones(1),
         4, 0, 0, 0)
      refuses('leaves nothing', THNN.SpatialReplicationPadding_updateOutput, ones(1, 4, 4), ones(1), -2, -2, 0, 0)
      refuses('indices past 2^24', THNN.SpatialMaxPooling_updateOutput, ones(1, 1, 1):expand(1, 4097, 4096), ones(1),
         ones(1), 2, 2, 2, 2, 0, 0, false)
      refuses('gradOutput must be of size 1x2x2', THNN.SpatialUpSamplingNearest_updateGradInput, ones(1, 1, 1),
         ones(1, 2, 3), ones(1), 2)
   end)

   it('report indices that are out of range', function()
      refuses('unpooling: index 5 is out of range', THNN.SpatialMaxUnpooling_updateOutput, T{{{1}}}, ones(1),
         T{{{5}}}, 2, 2)
      refuses('pooling: index 5 is out of range', THNN.SpatialMaxPooling_updateGradInput, ones(1, 2, 2), T{{{1}}},
         ones(1), T{{{5}}}, 2, 2, 2, 2, 0, 0, false)
      refuses('plane 3 is out of range', THNN.SpatialConvolutionMap_updateOutput, ones(2, 2, 2), ones(1), ones(1, 2, 2),
         ones(1), T{{3, 1}}, 2, 1, 1, 1)
   end)
end)
