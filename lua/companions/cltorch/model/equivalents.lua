-- For classes from outside nn, a function from a module's fields to modules of nn that compute the same. It gives nil
-- where there are none for that module.

local equivalents = {}

local function filled(container, ...)
   for _, module in ipairs{...} do container:add(module) end
   return container
end

local function sequence(...) return filled(nn.Sequential(), ...) end

-- A module of another class with the same fields, and with `changes`. No constructor draws weights for it.
local function recast(source, className, changes)
   local module = torch.factory(className)()
   for field, value in pairs(source) do module[field] = value end
   for field, value in pairs(changes or {}) do module[field] = value end
   module.output, module.gradInput = torch.Tensor(), torch.Tensor()
   return module
end

local function define(classNames, equivalent)
   for className in classNames:gmatch '%S+' do equivalents[className] = equivalent end
end

-- Torch7's has a timer, which cannot be saved.
define('nn.Profile', function(source) return sequence(source.modules[1]) end)

-- cudnn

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

local function paddedInTime(convolution, padding)
   if padding == 0 then return convolution end
   return sequence(nn.Padding(1, -padding, 2), nn.Padding(1, padding, 2), convolution)
end

define('cudnn.TemporalConvolution', function(source)
   local window = {kW = source.kH or source.kW, dW = source.dH or source.dW}
   return paddedInTime(recast(source, 'nn.TemporalConvolution', window), source.padH or 0)
end)

define('cudnn.SpatialDivisiveNormalization', function(source)
   local size = source.size
   local behind, ahead = math.floor((size - 1) / 2), math.floor(size / 2)
   local factor = sequence(nn.Square(), nn.SpatialZeroPadding(behind, ahead, behind, ahead),
      nn.SpatialAveragePooling(size, size), nn.MulConstant(source.alpha), nn.AddConstant(source.K),
      nn.Power(-source.beta))
   return sequence(filled(nn.ConcatTable(), nn.Identity(), factor), nn.CMulTable())
end)

define('cudnn.ClippedReLU', function(source) return nn.HardTanh(0, source.ceiling, source.inplace) end)
-- As cudnn.convert has it. Given pictures of more than one pixel, cudnn's go over the whole sample and nn's do not.
define('cudnn.SoftMax', function() return nn.SoftMax() end)
define('cudnn.LogSoftMax', function() return nn.LogSoftMax() end)

for _, name in ipairs{'SoftMax', 'LogSoftMax'} do
   define('cudnn.Volumetric' .. name, function()
      local function channelsLast() return nn.Transpose{1, 4}:setNumInputDims(4) end
      return sequence(channelsLast(), nn.Bottle(nn[name]()), channelsLast())
   end)
end

-- The classes of other rocks, and those that programs bring

define('nn.TemporalConvolution2', function(source)
   local outputs, module = source.outputFrameSize, recast(source, 'nn.TemporalConvolution')
   module.weight = source.weight:contiguous():view(outputs, -1, source.kW):transpose(2, 3):clone():view(outputs, -1)
   module.gradWeight, module.sconv, module.padW, module.name = module.weight:clone():zero(), nil, nil, nil
   return paddedInTime(module, source.padW)
end)

-- These change gradients, or only report.
define([[nn.TotalVariation nn.TVLoss nn.ContentLoss nn.StyleLoss nn.DeepDreamLoss
   w2nn.GradWeight w2nn.Print w2nn.PrintTable]], function() return nn.Identity() end)

define([[nn.Inception nn.FireModule nn.Serial onmt.Network onmt.LSTM onmt.GRU onmt.GlobalAttention onmt.NoAttention
   onmt.WordEmbedding onmt.FeaturesEmbedding onmt.MaskedSoftmax onmt.Bridge onmt.Generator]], function(source)
   local inner = source.net or source.modules and source.modules[1] or source.module
   return inner and sequence(inner)
end)

define('nn.ShaveImage', function(source)
   return nn.SpatialZeroPadding(-source.size, -source.size, -source.size, -source.size)
end)

-- nn cannot expand a tensor to sizes that only its input knows. But its element-wise modules take any shape of equally
-- many elements, so a number for each plane is spread by a product with a row of ones.
local function planesAsRows()
   return sequence(nn.Contiguous(), nn.View(1, -1):setNumInputDims(2))
end

-- Gives `{pictures, spread numbers}`, from modules that take each of the two from the input.
local function spreadOverPlanes(pictures, numbers)
   local ones = sequence(pictures:clone(), planesAsRows(), nn.MulConstant(0), nn.AddConstant(1))
   local factors = filled(nn.ConcatTable(), sequence(numbers, nn.Contiguous(), nn.View(-1, 1, 1)), ones)
   return filled(nn.ConcatTable(), pictures, sequence(factors, nn.MM()))
end

define('w2nn.ScaleTable loadcaffe.Scale', function()
   return sequence(spreadOverPlanes(nn.SelectTable(1), nn.SelectTable(2)), nn.CMulTable())
end)

define('nn.InstanceNormalization', function(source)
   if not (source.nOutput and source.eps) then return nil end
   local means = sequence(planesAsRows(), nn.Mean(3))
   local factors = sequence(planesAsRows(), nn.Square(), nn.Mean(3), nn.AddConstant(source.eps), nn.Power(-0.5))
   local net = sequence(spreadOverPlanes(nn.Identity(), means), nn.CSubTable(),
      spreadOverPlanes(nn.Identity(), factors), nn.CMulTable())
   if not source.weight then return net end
   local scale, shift = nn.CMul(1, source.nOutput, 1, 1), nn.CAdd(1, source.nOutput, 1, 1)
   scale.weight:copy(source.weight)
   shift.bias:copy(source.bias)
   scale:zeroGradParameters()
   shift:zeroGradParameters()
   return net:add(scale):add(shift)
end)

define('nn.LinearNoBias', function(source) return recast(source, 'nn.Linear') end)
define('nn.Clip', function(source) return nn.HardTanh(source.minval, source.maxval) end)
define('OneHot', function(source) return nn.OneHot and nn.OneHot(source.outputSize) end)
define('onmt.VariationalDropout', function(source) return nn.Dropout(source.p) end)
define('w2nn.LeakyReLU', function(source) return nn.LeakyReLU(source.negative_scale) end)
define('w2nn.InplaceClip01', function() return nn.HardTanh(0, 1, true) end)
define('w2nn.AuxiliaryLossTable', function(source) return nn.SelectTable(source.i) end)
define('w2nn.ShakeShakeTable', function() return nn.CAddTable() end)
define('w2nn.EdgeFilter w2nn.RandomBinaryConvolution', function(source)
   return recast(source, 'nn.SpatialConvolution')
end)

return equivalents
