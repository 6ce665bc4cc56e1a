-- Linear layers, embeddings and normalisations.

local rules = require 'cltorch.model.onnx.rules'

local layer, composite, batched = rules.layer, rules.composite, rules.batched

layer('Linear LinearWeightNorm', function(g, m, x)
   return batched(g, x, 2, function(batch)
      local bias = m.bias and g:weights('bias', m.bias, {-1}) or nil
      return g:op('Gemm', {batch, g:weights('weight', m.weight), bias}, {transB = 1})
   end)
end)

layer('Bilinear', function(g, m, x)
   local products = g:op('Einsum', {x[1], g:weights('weight', m.weight), x[2]}, {equation = 'ni,oij,nj->no'})
   return m.bias and g:op('Add', {products, g:weights('bias', m.bias)}) or products
end)

layer('LookupTable', function(g, m, x)
   -- Torch shortens a row when it is looked up.
   if m.maxNorm then m:renorm(torch.range(1, m.weight:size(1)):long()) end
   return g:op('Gather', {g:weights('weight', m.weight), rules.indices(g, x)})
end)

layer('OneHot', function(g, m, x)
   return g:op('OneHot', {rules.indices(g, x), g:int(m.outputSize), g:floats{0, 1}})
end)

--- A normalisation's weight and bias, which ONNX asks for even where Torch has none.
function rules.affine(g, m, channels)
   return g:weights('weight', m.weight or torch.ones(channels), {-1}),
      g:weights('bias', m.bias or torch.zeros(channels), {-1})
end

layer('BatchNormalization SpatialBatchNormalization VolumetricBatchNormalization', function(g, m, x)
   return batched(g, x, m.nDim, function(batch)
      local weight, bias = rules.affine(g, m, m.running_mean:nElement())
      local mean = g:weights('running_mean', m.running_mean, {-1})
      local variance = g:weights('running_var', m.running_var, {-1})
      return g:op('BatchNormalization', {batch, weight, bias, mean, variance}, {epsilon = m.eps})
   end)
end)

layer('Normalize', function(g, m, x)
   local magnitudes = g:op('Abs', {x})
   if m.p == math.huge then
      return g:op('Div', {x, g:op('Add', {g:op('ReduceMax', {magnitudes}, {axes = {-1}}), m.eps})})
   end
   local sums = g:op('ReduceSum', {g:op('Pow', {magnitudes, m.p}), g:ints{-1}})
   return g:op('Div', {x, g:op('Pow', {g:op('Add', {sums, m.eps}), 1 / m.p})})
end)

layer('SpatialCrossMapLRN', function(g, m, x)
   if m.size % 2 == 0 then rules.refuse 'its window is even' end
   return batched(g, x, 4, function(batch)
      return g:op('LRN', {batch}, {size = m.size, alpha = m.alpha, beta = m.beta, bias = m.k})
   end)
end)

-- An estimate over each neighbourhood, corrected for the zeros around the picture.
local function estimate(g, m, estimator, x)
   local ones = g:value(g:op('Expand', {1, g:sizes(x)}), x.tensor:clone():fill(1))
   local coverage = g:apply(m.meanestimator, ones)
   return g:apply(nn.CDivTable(), {g:apply(estimator, x), coverage})
end

composite('SpatialSubtractiveNormalization', function(g, m, x)
   return g:apply(nn.CSubTable(), {x, estimate(g, m, m.meanestimator, x)})
end)

composite('SpatialDivisiveNormalization', function(g, m, x)
   return g:apply(nn.CDivTable(), {x, g:apply(m.thresholder, estimate(g, m, m.stdestimator, x))})
end)

composite('SpatialContrastiveNormalization', function(g, m, x) return g:apply(m.normalizer, x) end)
