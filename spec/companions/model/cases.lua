-- Networks to export, each as `{build, sizes, ...}`. It is exported with the first sizes, and run with all of them.
-- `positive` and `indices` restrict the inputs. For a class that is not defined, `expect(module, input)` computes it.

require 'clnn'
require 'nngraph'
require 'companions.cudnn'
local support = require 'spec.companions.model.support'

local filled, sequence = support.filled, support.sequence

local VECTORS, PAIRS = {'2x6', '3x6'}, {'2x6,2x6', '3x6,3x6'}
local PICTURES, VOLUMES = {'1x4x8x9', '3x4x11x6'}, {'1x4x5x6x7', '2x4x5x7x6'}
local SEQUENCES = {'2x7x4', '3x9x4'}

local cases = {}

local function add(sizes, builders, settings)
   for name, build in pairs(builders) do
      assert(not cases[name], name)
      cases[name] = setmetatable({build = build, sizes = sizes}, {__index = settings})
   end
end

-- Each row is a class of nn or cudnn, and its arguments.
local function rows(sizes, list, settings)
   for _, row in ipairs(list) do
      local package, class = row[1]:match '^(%a-)%.?(%u%w*)$'
      local name = row[1]:gsub('%.', '_')
      while cases[name] do name = name .. '+' end
      local function build() return _G[package == '' and 'nn' or package][class](unpack(row, 2, table.maxn(row))) end
      add(sizes, {[name] = build}, settings)
   end
end

rows(VECTORS, {
   {'Abs'}, {'Exp'}, {'Sigmoid'}, {'SoftSign'}, {'Tanh'}, {'ELU', 0.7}, {'HardShrink', 0.4}, {'HardTanh', -0.3, 0.6},
   {'Clamp', -0.2, 0.1}, {'LeakyReLU', 0.2}, {'LogSigmoid'}, {'Mul'}, {'MulConstant', 3}, {'ReLU6'}, {'RReLU'},
   {'SoftShrink', 0.3}, {'Square'}, {'TanhShrink'}, {'WhiteNoise', 0.5}, {'GradientReversal'}, {'L1Penalty', 0.1},
   {'ZeroGrad'}, {'Threshold', 0.2, -3}, {'ReLU'}, {'SoftPlus', 2}, {'Dropout'}, {'Dropout', 0.3, true}, {'PReLU'},
   {'PReLU', 6}, {'CReLU', 1}, {'GatedLinearUnit'}, {'SoftMax'}, {'LogSoftMax'}, {'SoftMin'}, {'Add', 6},
   {'Add', 6, true}, {'CAdd', 1, 6}, {'CMul', 6}, {'AddConstant', 2}, {'AddConstant', torch.range(1, 6)},
   {'Linear', 6, 3}, {'Linear', 6, 3, false}, {'LinearWeightNorm', 6, 3}, {'BatchNormalization', 6},
   {'BatchNormalization', 6, 1e-3, 0.1, false}, {'Normalize', 2}, {'Normalize', 1}, {'Normalize', math.huge},
   {'Identity'}, {'Contiguous'}, {'Copy'}, {'Maxout', 6, 2, 3}, {'LayerNormalization', 6}, {'PrintSize'},
   {'Constant', torch.range(1, 3), 1}, {'Constant', 2}, {'SplitTable', 2}, {'cudnn.SoftMax'}, {'cudnn.LogSoftMax'},
   {'cudnn.ClippedReLU', 0.5}, {'cudnn.ReLU'}, {'cudnn.Tanh'}, {'cudnn.Sigmoid'}, {'cudnn.BatchNormalization', 6},
})
rows(VECTORS, {
   {'Cosine', 6, 3}, {'Euclidean', 6, 3}, {'WeightedEuclidean', 6, 3}, {'Kmeans', 3, 6}, {'PartialLinear', 6, 3},
   {'FeatureLPPooling', 3, 2, 2, true},
})
rows({'3x2', '4x2'}, {{'SparseLinear', 5, 3}}, {indices = 5})
rows({'3x2,4x2'}, {{'SparseLinear', 5, 3}}, {indices = 5})
rows(VECTORS, {{'Log'}, {'Sqrt'}, {'Power', 1.5}}, {positive = true})
-- On the host, Torch7 ignores the eps and cannot run the others.
if torch._standalone then
   rows(VECTORS, {{'Sqrt', 0.1}}, {positive = true})
   rows({'6'}, {{'Select', 1, 2}})
   rows(PICTURES, {
      {'CAdd', 4, 1, 1}, {'SpatialDepthWiseConvolution', 4, 2, 3, 2, 1, 2, 1, 0},
      {'SpatialFullConvolutionMap', nn.tables.random(4, 3, 2), 3, 2, 2, 1},
   })
end
rows({'6'}, {{'Linear', 6, 3}, {'SoftMax'}, {'Normalize', 2}, {'Sum', 1}, {'Max', 1}, {'PReLU', 6}})
add({'2x3'}, {oneSample = function()
   return sequence(nn.Reshape(6), nn.Linear(6, 4), nn.Threshold(0.1, 0.2), nn.Linear(4, 2), nn.LogSoftMax())
end})
rows({'2x3', '4x5'}, {{'LookupTable', 5, 4}, {'LookupTable', 5, 4, 0, 1}, {'OneHot', 5}}, {indices = 5})

rows(PAIRS, {
   {'CAddTable'}, {'CAddTable', true}, {'CSubTable'}, {'CMulTable'}, {'CMaxTable'}, {'CMinTable'}, {'JoinTable', 1, 1},
   {'JoinTable', 1}, {'DotProduct'}, {'CosineDistance'}, {'PairwiseDistance', 2}, {'Bilinear', 6, 6, 3},
   {'MM', true}, {'SelectTable', -1}, {'NarrowTable', 2},
})
rows(PAIRS, {{'CDivTable'}}, {positive = true})
rows({'2x6,2x3x2', '3x6,3x3x2'}, {{'CAddTable'}})
rows({'2x3x4,2x5x4', '3x3x4,3x5x4'}, {{'MM', false, true}})
rows({'2x3x4,2x4', '3x3x4,3x4'}, {{'MV'}})
rows({'2x3,2x3x4', '3x3,3x3x4'}, {{'MixtureTable'}})
rows({'2x2,{2x2,2x2}', '3x2,{3x2,3x2}'}, {
   {'MixtureTable'}, {'FlattenTable'}, {'CAddTensorTable'}, {'ZipTableOneToMany'},
})
rows({'{2x1,2x2},{2x3,2x4}'}, {{'ZipTable'}})
rows({'2x3,4'}, {{'Index', 2}}, {indices = 3, longs = 2})

rows(PICTURES, {
   {'SpatialConvolution', 4, 3, 3, 2, 2, 1, 1, 0}, {'SpatialConvolutionMM', 4, 3, 3, 3, 1, 1, 1, 1},
   {'SpatialDilatedConvolution', 4, 3, 2, 3, 1, 1, 1, 2, 3, 2},
   {'SpatialFullConvolution', 4, 3, 4, 3, 2, 3, 1, 0, 1, 2},
   {'SpatialSubSampling', 4, 2, 3, 2, 1},
   {'SpatialConvolutionMap', nn.tables.random(4, 3, 2), 3, 2, 2, 1},
   {'SpatialMaxPooling', 3, 2, 2, 1, 1, 0}, {'SpatialDilatedMaxPooling', 2, 3, 1, 2, 1, 0, 3, 2},
   {'SpatialAveragePooling', 3, 2, 2, 1, 1, 0}, {'SpatialLPPooling', 4, 2, 3, 2}, {'SpatialAdaptiveMaxPooling', 1, 1},
   {'SpatialAdaptiveAveragePooling', 1, 1}, {'SpatialUpSamplingNearest', 3}, {'SpatialUpSamplingBilinear', 2},
   {'SpatialUpSamplingBilinear', {oheight = 13, owidth = 10}}, {'UpSampling', 2}, {'UpSampling', 2, 'linear'},
   {'SpatialBatchNormalization', 4}, {'SpatialCrossMapLRN', 3, 0.5, 0.75, 2}, {'SpatialDropout', 0.3}, {'PReLU', 4},
   {'SpatialSubtractiveNormalization', 4, torch.ones(3, 3)}, {'SpatialDivisiveNormalization', 4, torch.ones(3)},
   {'SpatialContrastiveNormalization', 4, torch.range(1, 3)}, {'SpatialSoftMax'}, {'SpatialLogSoftMax'}, {'SoftMax'},
   {'SpatialZeroPadding', 1, -2, 0, 3}, {'SpatialReflectionPadding', 1, 2, 3, -1},
   {'SpatialReplicationPadding', 1, 2, -1, 3}, {'PixelShuffle', 2}, {'CMul', 1, 4, 1, 1}, {'CReLU', 3},
   {'Transpose', {2, 3}, {3, 4}}, {'Unsqueeze', 2, 3}, {'Replicate', 3, 2, 3}, {'Narrow', 3, 2, 4},
   {'Narrow', -1, 2, -2},
   {'Narrow', 4, 3, -1}, {'Narrow', 4, -1, 2}, {'Select', 2, -1}, {'Padding', 1, 2, 3, 5},
   {'Padding', 3, -2, nil, 1, 3},
   {'Padding', 4, 2, nil, 1, 2}, {'Sum', 2}, {'Sum', 2, 3, true, false}, {'Mean', -1}, {'Max', 1, 3}, {'Min', 3},
   {'Collapse', 3}, {'Convert', 'bchw', 'bhwc'},
   {'cudnn.SpatialConvolution', 4, 6, 3, 2, 1, 1, 1, 0}, {'cudnn.SpatialConvolution', 4, 6, 3, 2, 1, 1, 1, 0, 2},
   {'cudnn.SpatialDilatedConvolution', 4, 6, 2, 2, 1, 1, 0, 0, 2, 2, 2},
   {'cudnn.SpatialFullConvolution', 4, 6, 3, 3, 2, 2, 1, 1, 0, 0, 2}, {'cudnn.SpatialMaxPooling', 2, 2},
   {'cudnn.SpatialAveragePooling', 2, 2}, {'cudnn.SpatialBatchNormalization', 4}, {'cudnn.SpatialCrossMapLRN', 3, 0.5},
   {'cudnn.SpatialDivisiveNormalization', 4, 0.5}, {'cudnn.SpatialSoftMax'},
})
rows(PICTURES, {{'cudnn.SoftMax'}, {'cudnn.LogSoftMax'}})
rows({'4x3x2'}, {{'cudnn.SoftMax'}})
rows({'2x3x5x6', '3x3x5x6'}, {{'SpatialConvolutionLocal', 3, 2, 6, 5, 3, 2, 2, 1, 1, 0}})
rows({'4x8x9', '4x7x10'}, {
   {'SpatialConvolution', 4, 3, 3, 3}, {'SpatialUpSamplingBilinear', 2}, {'SpatialSoftMax'},
   {'SpatialContrastiveNormalization', 4, torch.ones(3, 3)},
   {'SpatialFullConvolutionMap', nn.tables.random(4, 3, 2), 3, 2, 2, 1},
})
rows({'2x4x7x7'}, {{'SpatialDepthWiseConvolution', 4, 2, 3, 3}})
add({'2x2x6', '3x2x6'}, {Parallel = function() return filled(nn.Parallel(2, 2), nn.Tanh(), nn.Linear(6, 2)) end})
rows({'1x4x8x9', '3x4x8x9'}, {
   {'SpatialAdaptiveMaxPooling', 4, 3}, {'SpatialAdaptiveAveragePooling', 2, 5}, {'View', 288}, {'View', -1, 8, 9},
   {'Reshape', 32, 9}, {'Add', 288},
})
rows({'2x1x3x1', '3x1x3x1'}, {{'Squeeze'}, {'Squeeze', 1, 3}})

rows(VOLUMES, {
   {'VolumetricConvolution', 4, 2, 2, 3, 1, 1, 2, 1, 0, 1, 0}, {'VolumetricFullConvolution', 4, 2, 2, 3, 1, 2, 2, 1},
   {'VolumetricDilatedConvolution', 4, 2, 2, 2, 2, 1, 1, 1, 0, 0, 0, 2, 1, 3},
   {'VolumetricMaxPooling', 2, 3, 2, 1, 2, 2},
   {'VolumetricDilatedMaxPooling', 2, 2, 2, 1, 1, 1, 0, 0, 0, 2, 1, 3}, {'VolumetricAveragePooling', 2, 3, 2, 1, 2, 2},
   {'VolumetricBatchNormalization', 4}, {'VolumetricDropout'}, {'VolumetricReplicationPadding', 1, 0, 2, 1, 0, 2},
   {'UpSampling', 2, 'linear'}, {'cudnn.VolumetricConvolution', 4, 2, 2, 2, 2, 1, 1, 1, 0, 0, 0, 2},
   {'cudnn.VolumetricDilatedConvolution', 4, 2, 2, 2, 2, 1, 1, 1, 0, 0, 0, 2, 2, 2, 2},
   {'cudnn.VolumetricSoftMax'}, {'cudnn.VolumetricLogSoftMax'}, {'cudnn.VolumetricAveragePooling', 2, 2, 2},
   {'cudnn.VolumetricMaxPooling', 2, 2, 2}, {'cudnn.VolumetricBatchNormalization', 4},
   {'cudnn.VolumetricFullConvolution', 4, 2, 2, 2, 2, 1, 1, 1, 0, 0, 0, 0, 0, 0, 2},
})

rows(SEQUENCES, {
   {'TemporalConvolution', 4, 3, 3, 2}, {'TemporalMaxPooling', 3, 2}, {'cudnn.TemporalConvolution', 4, 3, 3, 1, 1},
   {'TemporalConvolution2', 4, 3, 2, 1, 1}, {'ClRNN', 4, 3}, {'ClGRU', 4, 3}, {'ClLSTM', 4, 3},
   {'TemporalRowConvolution', 4, 3, 2}, {'TemporalDynamicKMaxPooling', 3},
})
rows({'3x2x4', '5x3x4'}, {
   {'cudnn.RNN', 4, 3, 1}, {'cudnn.RNNReLU', 4, 3, 2}, {'cudnn.RNNTanh', 4, 3, 1}, {'cudnn.LSTM', 4, 3, 2, true},
   {'cudnn.GRU', 4, 3, 1}, {'cudnn.BLSTM', 4, 3, 2}, {'cudnn.BGRU', 4, 3, 1},
})
rows({'7x4'}, {{'TemporalSubSampling', 4, 3, 2}})
rows({'2x3,2x3,2x7x4', '3x3,3x3,3x9x4'}, {{'ClLSTM', 4, 3}})

rows(VOLUMES, {{'cudnn.VolumetricAveragePooling', 2, 3, 2, 1, 2, 2, 1, 1, 0}})
add(PICTURES, {
   convertedSoftMax = function() return cudnn.convert(sequence(cudnn.SoftMax()), nn) end,
   softMaxForCudnn = function() return cudnn.convert(sequence(nn.SoftMax()), cudnn) end,
   emptyWindowOfAverage = function() return cudnn.SpatialAveragePooling(2, 3, 2, 3, 1, 1):ceil() end,
   emptyWindowOfMaximum = function()
      return sequence(cudnn.SpatialMaxPooling(2, 3, 2, 3, 1, 1):ceil(), nn.HardTanh(-5, 5))
   end,
   -- As the real cudnn saves one that has not run.
   unusedLogSoftMax = function()
      local module = cudnn.LogSoftMax()
      module.algorithm = 'CUDNN_SOFTMAX_ACCURATE'
      return module
   end,
})
add({'3x2x4', '5x3x4'}, {skippedInput = function()
   local module = cudnn.BGRU(4, 4, 2)
   module.inputMode = 'CUDNN_SKIP_INPUT'
   module:reset()
   return module
end})

local function unpooled(prefix, pooling)
   return sequence(pooling, nn.Sigmoid(), nn[prefix .. 'MaxUnpooling'](pooling))
end
add({'1x4x8x9'}, {unpooling = function() return unpooled('Spatial', nn.SpatialMaxPooling(2, 2)) end})
add({'1x4x8x6', '3x4x8x6'}, {
   -- The windows of zeros have equal maxima.
   unpoolingTies = function() return sequence(nn.ReLU(), unpooled('Spatial', nn.SpatialMaxPooling(2, 2))) end,
   unpoolingPadded = function() return unpooled('Spatial', nn.SpatialMaxPooling(3, 3, 3, 3, 1, 1):ceil()) end,
})
add({'1x4x5x6x7'}, {unpoolingVolumes = function() return unpooled('Volumetric', nn.VolumetricMaxPooling(2, 2, 2)) end})

add(PICTURES, {
   ceilMax = function() return nn.SpatialMaxPooling(3, 2, 2, 2, 0, 1):ceil() end,
   ceilAverage = function() return nn.SpatialAveragePooling(3, 2, 2, 2, 1, 1):ceil() end,
   ceilAverageOfInput = function() return nn.SpatialAveragePooling(3, 3, 2, 2, 1, 1):ceil():setCountExcludePad() end,
   noBias = function() return nn.SpatialConvolution(4, 2, 1, 1):noBias() end,
   flatten = function() return nn.View(-1):setNumInputDims(3) end,
   flattenPlanes = function() return nn.View(-1):setNumInputDims(2) end,
   Concat = function() return filled(nn.Concat(2), nn.Tanh(), nn.Identity()) end,
   DepthConcat = function() return filled(nn.DepthConcat(2), nn.SpatialMaxPooling(2, 2), nn.Tanh()) end,
   Bottle = function() return nn.Bottle(nn.SoftMax()) end,
   inPlaceOnView = function()
      return sequence(nn.Tanh(), filled(nn.ConcatTable(), nn.Identity(), sequence(nn.Collapse(3), nn.ReLU(true))))
   end,
   -- The activation changes what the skip connection carries.
   inPlaceInGraph = function()
      local input = nn.Identity()()
      local early = input - nn.SpatialConvolution(4, 4, 1, 1)
      local late = early - nn.LeakyReLU(0.2, true) - nn.SpatialConvolution(4, 4, 3, 3, 1, 1, 1, 1)
      return nn.gModule({input}, {{late, early} - nn.JoinTable(2)})
   end,
})

add(VECTORS, {
   decorators = function() return nn.Decorator(nn.DontCast(nn.NaN(nn.Profile(nn.Linear(6, 2):float())))) end,
   WeightNorm = function() return nn.WeightNorm(nn.Linear(6, 2)) end,
   sharedWeights = function()
      local first = nn.Linear(6, 6)
      return sequence(first, nn.Tanh(), first:clone('weight', 'bias', 'gradWeight', 'gradBias'))
   end,
})

add(PAIRS, {
   ParallelTable = function() return filled(nn.ParallelTable(), nn.Tanh(), nn.Linear(6, 2)) end,
   MapTable = function() return nn.MapTable(nn.Linear(6, 2)) end,
   graph = function()
      local a, b = nn.Identity()(), nn.Identity()()
      local left, right = nn.SplitTable(2)(nn.Reshape(2, 3)(nn.CMulTable(){a, b})):split(2)
      local only = nngraph.JustElement()(nngraph.JustTable()(left))
      return nn.gModule({a, b}, {nn.CSubTable(){only, right}, nn.Tanh()(b)})
   end,
})

require 'spec.companions.model.foreign_cases'(add, {vectors = VECTORS, pairs = PAIRS, pictures = PICTURES})

return cases
