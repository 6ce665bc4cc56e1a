-- A case for each class of torch/nn that clnn.test() does not cover: those made of tensor maths, and the containers.
-- The fields are described in lua/clnn/test/check.lua.

local values = require 'clnn.test.values'

-- `scale = 1` and `startsAtZero` mark where Torch7 fails to scale a gradient, or to add to it.
local cases = {}

local function add(name, arguments, inputs, extra)
   local case = extra or {}
   -- Torch7 is the judge here: several stock modules ignore `scale`, or give something other than the gradient.
   case.name, case.inputs, case.noDifferences = name, inputs, true
   case[type(arguments) == 'function' and 'build' or 'arguments'] = arguments
   cases[#cases + 1] = case
end

local function holding(class, arguments, makeChildren)
   return function()
      local container = nn[class](unpack(arguments))
      for _, child in ipairs(makeChildren()) do container:add(child) end
      return container
   end
end

local function around(class, makeArguments)
   return function() return nn[class](makeArguments()) end
end

local function indices(sizes, limit)
   return function(draw) return values.indices(draw, sizes, limit) end
end

local function signs(count)
   return function(draw) return values.indices(draw, {count}, 2):double():mul(2):add(-3) end
end

local function linear() return nn.Linear(5, 3) end
local function twoLinear() return {linear(), linear()} end

local VECTORS, IMAGES = {{5}, {4, 5}}, {{3, 7, 8}, {2, 3, 7, 8}}
local PAIRS, TRIPLES, POSITIVE = {{{5}, {5}}, {{4, 5}, {4, 5}}}, {{{4, 5}, {4, 5}, {4, 5}}}, {0.5, 2}
local function dense() return {contiguous = true} end

for _, name in ipairs{'Contiguous', 'Exp', 'Identity', 'Mul', 'SoftMin', 'SoftSign', 'TanhShrink'} do
   add(name, {}, VECTORS)
end
for _, name in ipairs{'CAddTable', 'CMaxTable', 'CMinTable', 'CMulTable'} do add(name, {}, {PAIRS[1], TRIPLES[1]}) end
for _, name in ipairs{'CSubTable', 'CosineDistance', 'DotProduct', 'FlattenTable'} do add(name, {}, PAIRS) end
for _, name in ipairs{'Max', 'Min', 'Mean', 'Sum'} do add(name, {1, 1}, VECTORS) end
for _, name in ipairs{'SpatialSoftMax', 'SpatialLogSoftMax'} do add(name, {}, IMAGES) end
for _, name in ipairs{'Subtractive', 'Divisive', 'Contrastive'} do
   name = ('Spatial%sNormalization'):format(name)
   add(name, around(name, function() return 3, torch.ones(3, 3) end), IMAGES, {keepParameters = true})
   add(name .. '/separable', around(name, function() return 3, torch.ones(3) end), {IMAGES[1]}, {keepParameters = true})
end

add('Add', {5}, VECTORS, dense())
add('AddConstant', {0.5}, VECTORS)
add('Bilinear', {5, 5, 3}, {PAIRS[2]}, {scale = 1})
add('Bottle', around('Bottle', linear), {{4, 5}, {2, 3, 5}}, dense())
add('CAdd', {5}, VECTORS)
add('CAdd/repeated', {1, 3, 1, 1}, {IMAGES[2]})
add('CAddTensorTable', {}, {{{5}, {{5}, {5}}}})
add('CDivTable', {}, PAIRS, {range = POSITIVE})
add('CMul', {5}, VECTORS, dense())
add('CMul/repeated', {1, 3, 1, 1}, {IMAGES[2]}, dense())
add('CReLU', {1}, VECTORS)
add('Clamp', {-0.5, 1}, VECTORS)
add('Collapse', {3}, IMAGES)
add('Concat', holding('Concat', {2}, twoLinear), {{4, 5}})
add('ConcatTable', holding('ConcatTable', {}, twoLinear), VECTORS)
add('Constant', around('Constant', function() return torch.ones(3), 1 end), VECTORS)
add('Convert', {'bchw', 'bhwc'}, {IMAGES[2]}, dense())
add('Copy', {nil, nil, true}, VECTORS)
add('Cosine', {5, 3}, VECTORS, {scale = 1})
add('CriterionTable', around('CriterionTable', nn.MSECriterion), PAIRS, {noGradInput = true})
add('Decorator', around('Decorator', linear), VECTORS)
add('DepthConcat', holding('DepthConcat', {2}, function()
   return {nn.SpatialConvolution(3, 2, 1, 1), nn.SpatialConvolution(3, 2, 3, 3)}
end), {IMAGES[2]}, {scale = 1})
add('DontCast', around('DontCast', function() return linear(), true, true end), VECTORS)
add('Dropout', {0}, VECTORS)
add('Euclidean', {5, 3}, VECTORS)
add('GPU', around('GPU', function() return linear(), 1 end), VECTORS)
add('GradientReversal', {0.5}, VECTORS)
add('Index', {1}, {{{4, 5}, indices({6}, 4)}})
add('JoinTable', {1, 1}, PAIRS)
add('Kmeans', {3, 5}, {{9, 5}}, {contiguous = true})
add('L1Penalty', {0.1}, VECTORS)
add('LayerNormalization', {5}, {{4, 5}}, dense())
add('LinearWeightNorm', {5, 3}, VECTORS, {startsAtZero = true})
add('Log', {}, VECTORS, {range = POSITIVE})
add('MM', {false, true}, {PAIRS[2], {{2, 4, 5}, {2, 3, 5}}})
add('MV', {}, {{{4, 5}, {5}}, {{2, 4, 5}, {2, 5}}})
add('MapTable', around('MapTable', linear), PAIRS)
add('MaskedSelect', {}, {{{4, 5}, function(draw) return draw({4, 5}):gt(0) end}})
add('Maxout', {5, 3, 2}, VECTORS)
add('MixtureTable', {}, {{{4, 2}, {{4, 5}, {4, 5}}}, {{2}, {{5}, {5}}}}, dense())
add('MulConstant', {1.5}, VECTORS)
add('NaN', around('NaN', linear), VECTORS)
add('Narrow', {1, 2, 2}, VECTORS)
add('NarrowTable', {2, 2}, TRIPLES)
add('Normalize', {2}, VECTORS, dense())
add('Normalize/3', {3}, VECTORS, dense())
add('Normalize/infinity', {math.huge}, VECTORS, dense())
add('OneHot', {6}, {indices({5}, 6), indices({4, 5}, 6)}, dense())
add('OneHot/host', {6}, {indices({5}, 6)}, {hostIndices = true, contiguous = true})
add('Padding', {1, 2, 1, 0.5}, VECTORS)
add('PairwiseDistance', {2}, PAIRS, dense())
add('Parallel', holding('Parallel', {1, 1}, twoLinear), {{2, 5}})
add('ParallelTable', holding('ParallelTable', {}, twoLinear), PAIRS)
add('PartialLinear', function()
   local module = nn.PartialLinear(5, 6)
   module:setPartition(torch.Tensor{2, 5, 3})
   return module
end, {{4, 5}})
add('PixelShuffle', {2}, {{4, 3, 2}, {2, 4, 3, 2}}, dense())
add('Power', {1.5}, VECTORS, {range = POSITIVE})
add('PrintSize', {}, {{5}})
add('Profile', around('Profile', linear), VECTORS)
add('Replicate', {3, 1, 1}, VECTORS)
add('Reshape', {3, 56}, IMAGES)
add('Select', {1, 2}, {{4, 5}})
add('SelectTable', {2}, PAIRS)
add('Sequential', holding('Sequential', {}, function() return {linear(), nn.Tanh(), nn.Linear(3, 2)} end), VECTORS)
add('SpatialDropout', {0}, IMAGES)
add('SpatialLPPooling', {3, 2, 2, 2, 2, 2}, IMAGES)
add('SpatialZeroPadding', {1, 2, -1, 0}, IMAGES)
add('SplitTable', {1}, {{4, 5}})
add('Squeeze', {}, {{4, 1, 5}})
add('TemporalDynamicKMaxPooling', {2}, {{6, 3}, {2, 6, 3}})
add('Transpose', {{1, 2}}, {{4, 5}})
add('Unsqueeze', {1, 1}, VECTORS)
add('View', {168}, IMAGES, dense())
add('VolumetricDropout', {0}, {{2, 3, 4, 5}, {2, 2, 3, 4, 5}})
add('WeightNorm', function()
   local inner = linear()
   inner:zeroGradParameters()
   return nn.WeightNorm(inner)
end, VECTORS, {startsAtZero = true})
add('WeightedEuclidean', {5, 3}, VECTORS, {scale = 1})
add('WhiteNoise', {0.5, 1e-9}, VECTORS)
add('ZeroGrad', {}, VECTORS)
add('ZipTable', {}, {PAIRS})
add('ZipTableOneToMany', {}, {{{5}, {{5}, {5}}}})

add('ClassSimplexCriterion', {5}, {{4, 5}}, {target = indices({4}, 5)})
add('CosineEmbeddingCriterion', {0.1}, {{{8, 3}, {8, 3}}}, {target = signs(8)})
add('CosineEmbeddingCriterion/single', {0.1}, {PAIRS[1]}, {target = 1, contiguous = true})
add('DistanceRatioCriterion', {true}, {{{4, 1}, {4, 1}}}, {range = POSITIVE})
add('HingeEmbeddingCriterion', {}, {{8}}, {target = signs(8)})
add('L1HingeEmbeddingCriterion', {}, {PAIRS[1]}, {target = 1})
add('MarginRankingCriterion', {0.1}, {{{8}, {8}}}, {target = signs(8)})
add('ModuleCriterion', around('ModuleCriterion', function() return nn.MSECriterion(), nn.Tanh() end), {{4, 5}},
   {target = {4, 5}})
add('MultiCriterion', holding('MultiCriterion', {}, function() return {nn.MSECriterion(), nn.AbsCriterion()} end),
   {{4, 5}}, {target = {4, 5}})
add('MultiLabelSoftMarginCriterion', {}, {{4, 5}}, {target = function(draw) return draw({4, 5}):gt(0):double() end})
add('ParallelCriterion', holding('ParallelCriterion', {}, function() return {nn.MSECriterion(), nn.AbsCriterion()} end),
   {PAIRS[2]}, {target = PAIRS[2]})
add('SpatialAutoCropMSECriterion', {}, {IMAGES[2]}, {target = IMAGES[2]})
add('WeightedMSECriterion', around('WeightedMSECriterion', function() return torch.range(1, 5) end), {{4, 5}},
   {target = {4, 5}})

return cases
