-- Checks that cudnn.convert keeps what each class computes, and that each setting is honoured or refused.
local compare = require 'cltorch.test.compare'

local function results(module, input)
   module:zeroGradParameters()
   local output = module:forward(input:clone()):clone()
   return output, module:backward(input:clone(), torch.sin(output * 7)):clone()
end

local function expectSame(module, other, input, title)
   local got = {results(module, input)}
   for i, wanted in ipairs{results(other, input)} do compare(got[i], wanted, 1e-4, title) end
end

local function refuses(module, input, wanted)
   local ran, problem = pcall(module.forward, module, input)
   assert(not ran and problem:find(wanted, 1, true), ('%s: %s'):format(torch.type(module), tostring(problem)))
end

local function with(module, fields)
   for field, value in pairs(fields) do module[field] = value end
   return module:cuda()
end

torch.manualSeed(1)
local images, volumes = torch.randn(2, 4, 5, 6):cuda(), torch.randn(2, 2, 3, 4, 5):cuda()

for _, case in ipairs(require 'spec.companions.cudnn.cases') do
   local module = case.build():cuda()
   if not (case.target or module.numLayers) then
      local converted = cudnn.convert(module:clone(), nn)
      expectSame(converted, module, case.input:cuda(), case.name .. ' to nn')
      expectSame(cudnn.convert(converted:clone(), cudnn), module, case.input:cuda(), case.name .. ' and back')
   end
end

-- These differ between the packages for some inputs.
for name, inputs in pairs{
   SoftMax = {images, images[1]}, LogSoftMax = {images, images[1]},
   BatchNormalization = {torch.randn(1, 4):cuda()},
   SpatialBatchNormalization = {images:narrow(1, 1, 1), torch.randn(1, 4, 1, 1):cuda()},
} do
   for from, to in pairs{[nn] = cudnn, [cudnn] = nn} do
      for _, input in ipairs(inputs) do
         local module = from[name](4):cuda()
         local converted = cudnn.convert(module:clone(), to)
         assert(torch.type(converted) == (to == nn and 'nn.' or 'cudnn.') .. name)
         expectSame(converted, module, input, name)
         expectSame(cudnn.convert(converted:clone(), from), module, input, name .. ' and back')
         if to == nn then compare(converted:float():forward(input:float()), module.output, 1e-4, name) end
      end
   end
end

-- Stock Torch7 loads a converted network only if it computes the same there.
local function isForStockTorch7(net, input)
   if input then net:cuda():forward(input) end
   local bytes = torch.serialize(cudnn.convert(net, nn):float())
   if input then compare(torch.deserialize(bytes):forward(input:float()), net.output, 1e-4) end
   return not bytes:find 'cudnn'
end
local function after(first, second) return nn.Sequential():add(first):add(second) end
assert(isForStockTorch7(cudnn.SoftMax(), torch.randn(2, 3):cuda()))
assert(isForStockTorch7(after(nn.Linear(2, 2), cudnn.LogSoftMax())))
assert(isForStockTorch7(after(nn.View(10), cudnn.SoftMax())))
assert(not isForStockTorch7(cudnn.SoftMax(), images))
assert(not isForStockTorch7(after(cudnn.SpatialMaxPooling(2, 2), cudnn.LogSoftMax())))
assert(not isForStockTorch7(cudnn.SoftMax()))
assert(isForStockTorch7(cudnn.SpatialBatchNormalization(4), images))
assert(not isForStockTorch7(cudnn.SpatialBatchNormalization(4), images:narrow(1, 1, 1)))
assert(isForStockTorch7(with(cudnn.SpatialBatchNormalization(4), {train = false}), images:narrow(1, 1, 1)))

-- In ceil mode a side of 5, padded by 1, has 4 windows of 2. nn drops the last, which is empty.
for kind, empty in pairs{Max = -3.4028234663852886e38, Average = 0} do
   local name = 'Spatial' .. kind .. 'Pooling'
   local ours, nns = cudnn[name](2, 2, 2, 2, 1, 1):ceil():cuda(), nn[name](2, 2, 2, 2, 1, 1):ceil():cuda()
   for _, pooling in ipairs{ours, ours:clone(), cudnn.convert(ours:clone(), nn), ours:clone():float()} do
      local output = pooling:forward(images:typeAs(pooling.output))
      assert(output:isSize(torch.LongStorage{2, 4, 4, 4}) and output:select(3, 4):eq(empty):min() == 1, name)
      compare(output:narrow(3, 1, 3), nns:forward(images))
      local gradient = torch.randn(output:size())
      compare(pooling:backward(images:typeAs(output), gradient:typeAs(output)),
         nns:backward(images, gradient:narrow(3, 1, 3):cuda()))
   end
   assert(ours:forward(images[1]):isSize(torch.LongStorage{4, 4, 4}))
   expectSame(cudnn.convert(nns:clone(), cudnn), nns, images, name)
   local volumetric = cudnn['Volumetric' .. kind .. 'Pooling'](2, 2, 2, 2, 2, 2, 1, 1, 1):ceil():cuda()
   assert(volumetric:forward(volumes):isSize(torch.LongStorage{2, 2, 3, 3, 4}))
end

for _, name in ipairs{'Tanh', 'Sigmoid'} do
   local inPlace, plain, input = cudnn[name](true):cuda(), nn[name]():cuda(), images:clone()
   inPlace:forward(input)
   compare(input, plain:forward(images))
   compare(inPlace:backward(input, images), plain:backward(images, images))
end

local EXCLUDE = {mode = 'CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING'}
local excluding = nn.SpatialAveragePooling(3, 3, 2, 2, 1, 1):setCountExcludePad():cuda()
expectSame(with(cudnn.SpatialAveragePooling(3, 3, 2, 2, 1, 1), EXCLUDE), excluding, images)
expectSame(cudnn.convert(with(cudnn.SpatialAveragePooling(3, 3, 2, 2, 1, 1), EXCLUDE), nn), excluding, images)

local padded = nn.Sequential():add(nn.Padding(3, 1)):add(nn.Padding(3, -1)):add(nn.Padding(5, 1)):add(nn.Padding(5, -1))
padded:add(nn.VolumetricAveragePooling(2, 3, 2, 1, 2, 2)):cuda()
expectSame(cudnn.convert(cudnn.VolumetricAveragePooling(2, 3, 2, 1, 2, 2, 1, 1, 0):cuda(), nn), padded, volumes)
assert(cudnn.VolumetricAveragePooling(2, 2, 2):ceil():cuda():forward(volumes):isSize(torch.LongStorage{2, 2, 2, 2, 3}))
local inner = with(cudnn.VolumetricAveragePooling(3, 3, 3, 1, 1, 1, 1, 1, 1), EXCLUDE)
compare(inner:forward(volumes:clone():fill(2)):min(), 2)

expectSame(with(cudnn.SpatialCrossMapLRN(), {K = 3}), nn.SpatialCrossMapLRN(5, nil, nil, 3):cuda(), images)
local divisive = cudnn.SpatialDivisiveNormalization(3, 0.5, 0.75, 2):cuda()
divisive:forward(images)
expectSame(with(divisive, {size = 2, K = 4}), cudnn.SpatialDivisiveNormalization(2, 0.5, 0.75, 4):cuda(), images)

local classes, saved = torch.ones(2, 3, 4, 5):cuda(), torch.factory 'cudnn.VolumetricCrossEntropyCriterion'()
saved.scec = with(cudnn.SpatialCrossEntropyCriterion(), {sizeAverage = false})
compare(saved:forward(volumes, classes) / 120, cudnn.VolumetricCrossEntropyCriterion():cuda():forward(volumes, classes))

refuses(with(cudnn.ReLU(), {mode = 'CUDNN_ACTIVATION_ELU'}), images, 'its mode cannot be CUDNN_ACTIVATION_ELU')
refuses(cudnn.convert(with(cudnn.Tanh(), {mode = 'CUDNN_ACTIVATION_RELU'}), nn), images, 'its mode cannot be')
refuses(with(cudnn.SpatialSoftMax(), {mode = 'CUDNN_SOFTMAX_MODE_INSTANCE'}), images, 'its mode cannot be')
refuses(with(cudnn.SoftMax(), {algorithm = 'CUDNN_SOFTMAX_LOG'}), images, 'its algorithm cannot be')
refuses(with(cudnn.SpatialMaxPooling(2, 2), EXCLUDE), images, 'its mode cannot be')
refuses(with(cudnn.SpatialBatchNormalization(4), {mode = 'CUDNN_BATCHNORM_PER_ACTIVATION'}), images, 'its mode')

local sequences = torch.randn(3, 2, 4):cuda()
refuses(with(cudnn.LSTM(4, 3), {inputMode = 'CUDNN_SKIP_INPUT'}), sequences, 'an inputSize equal to the hiddenSize')
refuses(with(cudnn.LSTM(4, 4), {inputMode = 'CUDNN_SKIP_INPUT'}), sequences, 'call reset()')
refuses(with(cudnn.LSTM(4, 3), {bidirectional = 'CUDNN_BIDIRECTIONAL'}), sequences, 'numDirections must be 2')
refuses(with(cudnn.LSTM(4, 3), {datatype = 'CUDNN_DATA_HALF'}), sequences, 'its datatype cannot be')
refuses(with(cudnn.LSTM(4, 3), {mode = 'LSTM'}), sequences, 'its mode cannot be LSTM')

-- Skipping the input is multiplying it by identities.
for _, name in ipairs{'RNNReLU', 'BLSTM', 'GRU'} do
   local skipping, full = with(cudnn[name](4, 4, 2), {inputMode = 'CUDNN_SKIP_INPUT'}), cudnn[name](4, 4, 2)
   skipping:reset()
   assert(full.weight:size(1) - skipping.weight:size(1) == full.numDirections * full.linearLayers[full.mode] / 2 * 16)
   for _, kind in ipairs{'weights', 'biases'} do
      for layer, gates in ipairs(skipping[kind](skipping)) do
         for gate, tensor in ipairs(gates) do
            full[kind](full)[layer][gate]:copy(tensor:dim() > 0 and tensor or torch.eye(4))
         end
      end
   end
   expectSame(skipping:clone(), full, sequences, name)
   results(skipping, sequences)
   compare(skipping.gradWeight:sub(-60, -1), full.gradWeight:sub(-60, -1), 1e-4, name)
end

local changing, tanh = cudnn.RNNReLU(4, 3), cudnn.RNNTanh(4, 3)
changing:forward(sequences)
tanh.weight:copy(changing.weight)
expectSame(with(changing, {mode = 'CUDNN_RNN_TANH'}), tanh, sequences)

local dropping = cudnn.RNNTanh(4, 8, 2, false, 0.5)
local function twoDraws(seed)
   local layer = with(dropping:clone(), {seed = seed})
   return layer:forward(sequences):clone(), layer:forward(sequences):clone()
end
local once, again = twoDraws(5)
assert(not once:equal(again) and once:equal((twoDraws(5))) and not once:equal((twoDraws(6))))

-- Remembered states are in fields, so they outlast a checkpoint.
local remembering = cudnn.LSTM(4, 3, 1, false, 0, true)
local start = remembering:forward(sequences):clone()
compare(remembering:clone():clearState():float():cuda():forward(sequences), remembering:forward(sequences))
remembering:resetStates()
compare(remembering:forward(sequences), start)
compare(remembering:forward(sequences:narrow(2, 1, 1)), start:narrow(2, 1, 1))
