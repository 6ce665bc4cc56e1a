-- The equivalents of those of cudnn's classes that do not mean the same in nn.

local kit = require 'cltorch.model.equivalents.kit'
local windows = require 'companions.cudnn.windows'

local define, filled, recast, sequence = kit.define, kit.filled, kit.recast, kit.sequence

-- nn has no groups, so each is a branch. Dimensions count from the end, as there may be no batch.
local function defineGrouped(name, rank)
   define('cudnn.' .. name, function(source)
      local groups, branches = source.groups, nn.ConcatTable()
      local inputs, outputs = source.nInputPlane / groups, source.nOutputPlane / groups
      for group = 1, groups do
         local part = recast(source, 'nn.' .. name, {nInputPlane = inputs, nOutputPlane = outputs})
         part.groups, part.name, part.finput, part.fgradInput = nil, nil, torch.Tensor(), torch.Tensor()
         for field, gradient in pairs{weight = 'gradWeight', bias = 'gradBias'} do
            part[field] = source[field] and source[field]:chunk(groups, 1)[group]:clone()
            part[gradient] = part[field] and part[field]:clone():zero()
         end
         branches:add(sequence(nn.Narrow(-rank, (group - 1) * inputs + 1, inputs), part))
      end
      return sequence(branches, nn.JoinTable(1, rank))
   end)
end

for _, kind in ipairs{'Convolution', 'DilatedConvolution', 'FullConvolution'} do
   defineGrouped('Spatial' .. kind, 3)
   defineGrouped('Volumetric' .. kind, 4)
end

define('cudnn.TemporalConvolution', function(source)
   local window = {kW = source.kH or source.kW, dW = source.dH or source.dW}
   return kit.paddedInTime(recast(source, 'nn.TemporalConvolution', window), source.padH or 0)
end)

define('cudnn.SpatialDivisiveNormalization', function(source)
   local size = source.size
   local behind, ahead = math.floor((size - 1) / 2), math.floor(size / 2)
   local factor = sequence(nn.Square(), nn.SpatialZeroPadding(behind, ahead, behind, ahead),
      nn.SpatialAveragePooling(size, size), nn.MulConstant(source.alpha), nn.AddConstant(source.K),
      nn.Power(-source.beta))
   return sequence(filled(nn.ConcatTable(), nn.Identity(), factor), nn.CMulTable())
end)

-- Modules that pad the input as a pooling would, with `value`. With `coversCeil` the end of each axis gets enough more
-- that a pooling in floor mode has the windows of ceil mode.
local function paddingFor(pooling, value, coversCeil)
   local net, axes = sequence(), windows.axes(pooling)
   for i, axis in ipairs(axes) do
      local before = pooling['pad' .. axis]
      local after = before + (coversCeil and pooling['d' .. axis] - 1 or 0)
      if before > 0 then net:add(nn.Padding(i + 1, -before, #axes + 1, value)) end
      if after > 0 then net:add(nn.Padding(i + 1, after, #axes + 1, value)) end
   end
   return net
end

-- These three get here only if they keep a last, empty window, which nn's drop where they do the padding themselves.
define('cudnn.SpatialMaxPooling', function(source)
   return paddingFor(source, windows.EMPTY_MAXIMUM, true)
      :add(nn.SpatialMaxPooling(source.kW, source.kH, source.dW, source.dH))
end)

define('cudnn.VolumetricMaxPooling', function(source)
   return paddingFor(source, windows.EMPTY_MAXIMUM, true)
      :add(nn.VolumetricMaxPooling(source.kT, source.kW, source.kH, source.dT, source.dW, source.dH))
end)

define('cudnn.SpatialAveragePooling', function(source)
   local hasGaps = source.dW > source.kW or source.dH > source.kH
   if hasGaps or not source.count_include_pad then return nil end
   return paddingFor(source, 0):add(nn.SpatialAveragePooling(source.kW, source.kH, source.dW, source.dH):ceil())
end)

-- nn's has neither padding nor a ceil mode. Padding that counts can be part of the input.
define('cudnn.VolumetricAveragePooling', function(source)
   if source.ceil_mode or not source.count_include_pad then return nil end
   return paddingFor(source, 0)
      :add(nn.VolumetricAveragePooling(source.kT, source.kW, source.kH, source.dT, source.dW, source.dH))
end)

define('cudnn.ClippedReLU', function(source) return nn.HardTanh(0, source.ceiling, source.inplace) end)

-- These go over a whole sample, and nn's over a picture's channels. So a picture is flattened, and the result is added
-- to zeros in the picture's shape.
for _, name in ipairs{'SoftMax', 'LogSoftMax'} do
   define('cudnn.' .. name, function(_, input)
      if not input.rank then
         error(('cudnn.%s treats vectors and pictures differently, and the network does not show which it gets: '
            .. "give the input's size with -input"):format(name), 0)
      end
      if input.rank <= 2 then return nn[name]() end
      local flat = sequence(nn.Contiguous(), nn.View(-1):setNumInputDims(math.max(input.rank - 1, 3)), nn[name]())
      return sequence(filled(nn.ConcatTable(), nn.Threshold(math.huge, 0), flat), nn.CAddTable())
   end)
end

for _, name in ipairs{'SoftMax', 'LogSoftMax'} do
   define('cudnn.Volumetric' .. name, function()
      local function channelsLast() return nn.Transpose{1, 4}:setNumInputDims(4) end
      return sequence(channelsLast(), nn.Bottle(nn[name]()), channelsLast())
   end)
end
