-- The programs and loops that only large tensors reach, in the least shapes that do, for a simulator to watch.
-- Usage: th spec/runtime/large_shapes.lua. The values are checked elsewhere. It prints the kernels that ran.

require 'clnn'

local function random(...) return torch.FloatTensor(...):uniform(-1, 1):cl() end

local function indices(limit, ...) return torch.FloatTensor(...):random(limit):cl() end

local function bothWays(module, input)
   module:cl():backward(input, module:forward(input):clone())
   cltorch.synchronize()
   return module
end

cltorch.setProfiling(true)

-- From 2^18 elements a window's size is built in, and planes that come in eights share a work-item.
for _, planes in ipairs{7, 8} do
   local side = planes == 8 and 183 or 195
   bothWays(nn.SpatialMaxPooling(3, 3, 2, 2, 1, 1), random(planes, side, side))
   bothWays(nn.SpatialAveragePooling(2, 2, 2, 2):ceil(), random(planes, side, side))
   bothWays(nn.SpatialUpSamplingBilinear{oheight = side, owidth = side}, random(planes, 91, 91))
end
bothWays(nn.SpatialAdaptiveMaxPooling(91, 91), random(8, 183, 183))
bothWays(nn.SpatialAdaptiveAveragePooling(70, 70), random(7, 195, 195))
bothWays(nn.VolumetricMaxPooling(2, 2, 2, 2, 1, 1), random(8, 7, 69, 69))
bothWays(nn.SpatialUpSamplingNearest(2), random(8, 91, 91))
bothWays(nn.SpatialReflectionPadding(1, 2, 3, 0), random(8, 181, 181))
bothWays(nn.VolumetricReplicationPadding(1, 1, 1, 1, 1, 1), random(8, 3, 79, 80))

-- Several elements to a work-item, where kernels are specialised.
random(2 ^ 18 + 5):add(random(2 ^ 18 + 5)):sum()
random(2 ^ 12, 65):narrow(2, 2, 64):add(random(2 ^ 12, 1):expand(2 ^ 12, 64)):sum()

-- Folds in several chunks, along memory and across it.
for _, x in ipairs{random(2, 17001), random(2101, 35)} do
   for dim = 1, 2 do
      x:sum(dim)
      x:max(dim)
      x:norm(2, dim)
      x:var(dim)
   end
   x:dot(x)
end
random(2, 1101):cumsum(2)
random(601):sort()
random(1, 66001):sort()
random(2, 601):topk(5)
random(2, 33001):topk(5)
random(3, 5):indexAdd(1, indices(3, 70), random(70, 5))

-- Rows that are shared by a whole work-group, or cut into parts.
bothWays(nn.LogSoftMax(), random(3, 1101))
bothWays(nn.LogSoftMax(), random(1, 12301))
bothWays(nn.SpatialBatchNormalization(2), random(9, 2, 67, 67))
bothWays(nn.BatchNormalization(5), random(1101, 5))
for _, criterion in ipairs{nn.ClassNLLCriterion():cl(), nn.MultiMarginCriterion():cl()} do
   for samples, classes in pairs{[17001] = 2, [2] = 1101} do
      local scores, targets = random(samples, classes), indices(classes, samples)
      criterion:forward(scores, targets)
      criterion:backward(scores, targets)
   end
end

-- Maps that run inside a product, a bundle, a convolution and a sum, where kernels are specialised.
local x, state, parts = random(17, 20), random(17, 8), {random(17, 32), random(17, 32)}
local weights, pictures = random(20, 32), random(2, 3, 9, 12)
local net = nn.Sequential():add(nn.SpatialConvolution(3, 4, 3, 3, 1, 1, 1, 1)):add(nn.ReLU(true)):cl()
if os.getenv 'CLTORCH_SPECIALISE' == 'always' then
   parts[1]:mm(x, weights):add(parts[2]:mm(x, weights))
   for _, gate in ipairs(parts[1]:chunk(4, 2)) do state:cmul(gate:sigmoid()) end
   state:sum()
   net:forward(pictures):sum()
   random(5, 4201):abs():sum(2):sum()
end

-- The second call of each starts from a state.
for _, class in ipairs{'ClRNN', 'ClGRU', 'ClLSTM'} do
   for _, hidden in ipairs{11, 132} do
      local layer = nn[class](2, hidden)
      layer.remember_states = true
      bothWays(bothWays(layer, random(1, 2, 2)), random(1, 2, 2))
   end
end

for _, row in ipairs(require('cltorch_native').internal.dumpProfiling()) do print('ran ' .. row.name) end
