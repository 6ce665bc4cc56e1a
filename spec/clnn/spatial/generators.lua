-- For each layer, a function that makes one with a random geometry. It also gives the sizes of an input, and 'single'
-- if no batch dimension may be added to them.

local generators = {}

local function n(low, high) return torch.random(low, high) end
local function coin() return n(0, 1) == 1 end

-- `count` numbers from each of the ranges, in one list.
local function draw(count, ...)
   local numbers = {}
   for _, range in ipairs{...} do
      for _ = 1, count do numbers[#numbers + 1] = n(range[1], range[2]) end
   end
   return unpack(numbers)
end

local KERNEL, WIDE, STRIDE, PAD, DILATION = {1, 4}, {2, 4}, {1, 3}, {0, 1}, {1, 2}

local function image(planes, rank)
   return {planes or n(1, 3), draw(rank or 2, {7, 11})}
end

local function rounded(module) return coin() and module:ceil() or module end

-- The CPU divides by zero for a window that starts past the input, which a stride above the kernel size can make.
local function average(module)
   module.count_include_pad = coin()
   if module.dW <= module.kW and module.dH <= module.kH and (module.dT or 1) <= (module.kT or 1) then
      module.ceil_mode = coin()
   end
   return module
end

local function adjusted(module)
   for _, axis in ipairs{'T', 'W', 'H'} do
      if module['adj' .. axis] then module['adj' .. axis] = n(0, module['d' .. axis] - 1) end
   end
   return module
end

local function unpooled(pooling, Unpooling)
   return nn.Sequential():add(pooling):add(nn.Square()):add(Unpooling(pooling))
end

local g = generators

function g.TemporalMaxPooling() return nn.TemporalMaxPooling(draw(1, KERNEL, STRIDE)), image(n(4, 9), 1) end
function g.SpatialMaxPooling() return rounded(nn.SpatialMaxPooling(draw(2, WIDE, STRIDE, PAD))), image() end
function g.SpatialDilatedMaxPooling()
   return rounded(nn.SpatialDilatedMaxPooling(draw(2, WIDE, STRIDE, PAD, DILATION))), image()
end
function g.VolumetricMaxPooling()
   return rounded(nn.VolumetricMaxPooling(draw(3, {3, 4}, STRIDE, PAD))), image(2, 3)
end
function g.VolumetricDilatedMaxPooling()
   return nn.VolumetricDilatedMaxPooling(draw(3, WIDE, STRIDE, {0, 0}, DILATION)), image(2, 3)
end
function g.SpatialAveragePooling() return average(nn.SpatialAveragePooling(draw(2, WIDE, STRIDE, PAD))), image() end
function g.VolumetricAveragePooling()
   return average(nn.VolumetricAveragePooling(draw(3, WIDE, STRIDE, PAD))), image(2, 3)
end
function g.SpatialAdaptiveMaxPooling()
   return nn.SpatialAdaptiveMaxPooling(draw(2, {1, 14})), {2, draw(2, {1, 45})}
end
function g.SpatialAdaptiveAveragePooling() return nn.SpatialAdaptiveAveragePooling(draw(2, {1, 12})), image() end
function g.SpatialFractionalMaxPooling()
   return nn.SpatialFractionalMaxPooling(draw(2, WIDE, {1, 12})):fixPoolingRegions(), {2, n(16, 40), n(16, 40)}
end
function g.VolumetricFractionalMaxPooling()
   return nn.VolumetricFractionalMaxPooling(draw(3, {2, 3}, {1, 4})):fixPoolingRegions(), image(2, 3)
end
function g.SpatialMaxUnpooling()
   return unpooled(nn.SpatialMaxPooling(draw(2, WIDE)), nn.SpatialMaxUnpooling), image()
end
function g.VolumetricMaxUnpooling()
   return unpooled(nn.VolumetricMaxPooling(draw(3, WIDE)), nn.VolumetricMaxUnpooling), image(2, 3)
end
function g.TemporalSubSampling() return nn.TemporalSubSampling(3, draw(1, KERNEL, STRIDE)), {n(4, 9), 3}, 'single' end
function g.SpatialSubSampling() return nn.SpatialSubSampling(3, draw(2, KERNEL, STRIDE)), image(3) end
function g.SpatialLPPooling() return nn.SpatialLPPooling(2, 2, draw(2, KERNEL, STRIDE)), image(2) end
function g.FeatureLPPooling()
   local batch = coin()
   return nn.FeatureLPPooling(n(2, 4), n(1, 4), 2, batch), image(n(4, 9), n(batch and 1 or 0, 2)), 'single'
end
function g.TemporalDynamicKMaxPooling() return nn.TemporalDynamicKMaxPooling(2, 0.5), image(n(4, 9), 1) end
function g.SpatialCrossMapLRN() return nn.SpatialCrossMapLRN(2 * n(1, 4) + 1, 0.5, 0.75, 2), {n(1, 20), 3, 2} end

function g.SpatialReflectionPadding() return nn.SpatialReflectionPadding(draw(4, {-3, 6})), image() end
function g.SpatialReplicationPadding() return nn.SpatialReplicationPadding(draw(4, {-3, 12})), image() end
function g.VolumetricReplicationPadding() return nn.VolumetricReplicationPadding(draw(6, {-3, 3})), image(2, 3) end
function g.SpatialUpSamplingNearest() return nn.SpatialUpSamplingNearest(n(2, 3)), image() end
function g.SpatialUpSamplingBilinear()
   return nn.SpatialUpSamplingBilinear{owidth = n(1, 20), oheight = n(1, 20)}, {2, draw(2, {1, 9})}
end
function g.UpSampling()
   return nn.UpSampling(n(2, 3), coin() and 'linear' or 'nearest'), {2, 2, draw(3, {1, 5})}, 'single'
end

function g.TemporalConvolution() return nn.TemporalConvolution(3, 4, draw(1, KERNEL, STRIDE)), {n(4, 9), 3} end
function g.TemporalConvolution2() return nn.TemporalConvolution2(3, 4, draw(1, KERNEL, STRIDE, PAD)), {n(4, 9), 3} end
function g.TemporalRowConvolution()
   local first, frames = coin(), n(4, 9)
   return nn.TemporalRowConvolution(3, n(1, 4), n(1, 3), first), first and {3, frames} or {frames, 3}
end
function g.SpatialConvolution() return nn.SpatialConvolution(2, 3, draw(2, KERNEL, STRIDE, PAD)), image(2) end
function g.SpatialConvolutionMM() return nn.SpatialConvolutionMM(2, 3, draw(2, KERNEL, STRIDE, PAD)), image(2) end
function g.SpatialDilatedConvolution()
   return nn.SpatialDilatedConvolution(2, 3, draw(2, KERNEL, STRIDE, PAD, DILATION)), image(2)
end
-- The CPU exchanges height and width in this layer, and so is right only for squares.
function g.SpatialDepthWiseConvolution()
   local size, stride, pad = draw(1, KERNEL, STRIDE, PAD)
   local module = nn.SpatialDepthWiseConvolution(3, n(1, 3), size, size, stride, stride, pad, pad)
   -- It also gives the weight four dimensions when it first runs.
   for _, tensor in ipairs{module.weight, module.gradWeight} do tensor:resize(module.nOutputPlane, 3, size, size) end
   return module, {3, 7, 7}
end
function g.SpatialFullConvolution()
   return adjusted(nn.SpatialFullConvolution(2, 3, draw(2, KERNEL, STRIDE, PAD))), image(2)
end
function g.SpatialConvolutionLocal()
   local sizes = image(2)
   return nn.SpatialConvolutionLocal(2, 3, sizes[3], sizes[2], draw(2, KERNEL, STRIDE, PAD)), sizes
end
-- The CPU's backward pass needs windows that end at the edge of the input.
function g.SpatialConvolutionMap()
   local kW, kH, dW, dH = draw(2, KERNEL, STRIDE)
   return nn.SpatialConvolutionMap(nn.tables.random(4, 3, 2), kW, kH, dW, dH), {4, kH + 2 * dH, kW + 3 * dW}
end
function g.SpatialFullConvolutionMap()
   return nn.SpatialFullConvolutionMap(nn.tables.random(4, 3, 2), draw(2, KERNEL, STRIDE)), image(4), 'single'
end
function g.SpatialContrastiveNormalization()
   return nn.SpatialContrastiveNormalization(2, coin() and torch.ones(3) or torch.ones(3, 3)), image(2), 'single'
end
function g.VolumetricConvolution() return nn.VolumetricConvolution(2, 3, draw(3, KERNEL, STRIDE, PAD)), image(2, 3) end
function g.VolumetricDilatedConvolution()
   return nn.VolumetricDilatedConvolution(2, 3, draw(3, KERNEL, STRIDE, PAD, DILATION)), image(2, 3)
end
-- The nn of 2016 wants batches of squares.
function g.VolumetricFullConvolution()
   local kT, size, dT, stride, padT, pad = draw(2, KERNEL, STRIDE, PAD)
   local module = nn.VolumetricFullConvolution(2, 3, kT, size, size, dT, stride, stride, padT, pad, pad)
   return adjusted(module), {n(1, 2), 2, draw(3, {3, 4})}, 'single'
end

return generators
