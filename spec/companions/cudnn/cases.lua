-- A module of each of cudnn's classes, as {name, build, input[, target]}, with the data on the host.

local cases = {}

local VECTORS, SEQUENCES, IMAGES, VOLUMES = {3, 4}, {3, 5, 4}, {2, 4, 5, 6}, {2, 4, 3, 5, 6}

local function add(name, sizes, ...)
   local arguments = {...}
   local case = {name = name, input = torch.randn(unpack(sizes))}
   function case.build() return cudnn[name](unpack(arguments)) end
   cases[#cases + 1] = case
   return case
end

for _, groups in ipairs{1, 2} do
   add('SpatialConvolution', IMAGES, 4, 2, 3, 2, 1, 1, 1, 0, groups)
   add('SpatialDilatedConvolution', IMAGES, 4, 2, 2, 2, 1, 1, 1, 0, 2, 1, groups)
   add('SpatialFullConvolution', IMAGES, 4, 2, 3, 2, 2, 1, 1, 0, 1, 0, groups)
   add('VolumetricConvolution', VOLUMES, 4, 2, 2, 2, 2, 1, 1, 1, 0, 1, 0, groups)
   add('VolumetricDilatedConvolution', VOLUMES, 4, 2, 2, 2, 2, 1, 1, 1, 0, 1, 0, 1, 2, 1, groups)
   add('VolumetricFullConvolution', VOLUMES, 4, 2, 2, 2, 2, 1, 2, 1, 0, 1, 0, 0, 1, 0, groups)
   add('TemporalConvolution', SEQUENCES, 4, 2, 3, 1, groups - 1)
end
for _, kind in ipairs{'Max', 'Average'} do
   add('Spatial' .. kind .. 'Pooling', IMAGES, 2, 3, 2, 2, 1, 1)
   add('Volumetric' .. kind .. 'Pooling', VOLUMES, 2, 2, 3, 1, 2, 2)
end
for name, sizes in pairs{SpatialAveragePooling = IMAGES, VolumetricAveragePooling = VOLUMES} do
   local settings = sizes == IMAGES and {2, 2, 2, 2, 1, 1} or {2, 2, 2, 2, 2, 2, 1, 1, 1}
   add(name, sizes).build = function() return cudnn[name](unpack(settings)):ceil() end
end
for _, name in ipairs{'ReLU', 'Tanh', 'Sigmoid'} do add(name, VECTORS) end
add('ClippedReLU', VECTORS, 0.5)
for prefix, sizes in pairs{[''] = VECTORS, Spatial = IMAGES, Volumetric = VOLUMES} do
   add(prefix .. 'SoftMax', sizes)
   add(prefix .. 'LogSoftMax', sizes)
   add(prefix .. 'BatchNormalization', sizes, 4)
end
add('SpatialCrossMapLRN', IMAGES, 3, 0.5, 0.75, 2)
add('SpatialDivisiveNormalization', IMAGES, 3, 0.5, 0.75, 2)
add('SpatialCrossEntropyCriterion', IMAGES).target = torch.Tensor(2, 5, 6):random(4)
add('VolumetricCrossEntropyCriterion', VOLUMES).target = torch.Tensor(2, 3, 5, 6):random(4)
for _, name in ipairs{'RNN', 'RNNReLU', 'RNNTanh', 'LSTM', 'GRU', 'BLSTM', 'BGRU'} do
   add(name, SEQUENCES, 4, 4, 2, false, 0.5)
end

return cases
