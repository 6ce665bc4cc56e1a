-- Takes the layers and products of well-known networks through a step at full size. Under recorder.c nothing is
-- computed, and what is left is the kernels that the device would have run.

require 'cudnn'

local function step(module, ...)
   local input = torch.ClTensor(...)
   module:cl():backward(input, module:forward(input):clone())
   cltorch.synchronize()
end

-- Batch, side, then the arguments of nn.SpatialConvolution.
for _, layer in ipairs{
   {128, 224, 3, 64, 11, 11, 4, 4, 2, 2},   -- AlexNet
   {64, 224, 3, 64, 3, 3, 1, 1, 1, 1},      -- VGG
   {64, 56, 256, 256, 3, 3, 1, 1, 1, 1},
   {32, 56, 64, 256, 1, 1},                 -- ResNet
   {32, 28, 128, 256, 3, 3, 2, 2, 1, 1},
   {1, 256, 32, 32, 3, 3},                  -- waifu2x
   {4, 256, 32, 3, 9, 9, 1, 1, 4, 4},       -- style transfer
   {64, 12, 32, 64, 5, 5},                  -- MNIST
   {1, 28, 1, 6, 5, 5},
} do
   step(nn.SpatialConvolution(unpack(layer, 3)), layer[1], layer[3], layer[2], layer[2])
end
step(nn.SpatialFullConvolution(256, 128, 4, 4, 2, 2, 1, 1), 64, 256, 8, 8)
for _, side in ipairs{3, 7} do step(nn.SpatialDepthWiseConvolution(256, 1, side, side), 32, 256, 28, 28) end
-- Batch, side, channels, stride and groups of the 3 x 3 layers of MobileNet, ResNeXt and narrow ResNets.
for _, layer in ipairs{
   {64, 112, 64, 2, 64}, {64, 14, 512, 1, 512}, {32, 56, 128, 1, 32}, {32, 28, 512, 2, 32}, {128, 32, 16, 1, 1},
} do
   local batch, side, channels, stride, groups = unpack(layer)
   step(cudnn.SpatialConvolution(channels, channels, 3, 3, stride, stride, 1, 1, groups), batch, channels, side, side)
end
step(nn.VolumetricConvolution(64, 128, 3, 3, 3, 1, 1, 1, 1, 1, 1), 8, 64, 8, 56, 56)

for _, sizes in ipairs{{50, 128, 512}, {256, 512, 2048}, {2048, 1024, 1024}, {20, 1500, 3001}} do
   step(nn.Linear(sizes[2], sizes[3]), sizes[1], sizes[2])
end
for _, module in ipairs{
   nn.ReLU(), nn.Tanh(), nn.Dropout(), nn.SpatialBatchNormalization(64), nn.SpatialMaxPooling(3, 3, 2, 2),
   nn.SpatialAveragePooling(7, 7), nn.SpatialCrossMapLRN(5), nn.Sum(2),
} do
   step(module, 32, 64, 56, 56)
end
step(nn.LogSoftMax(), 128, 1000)
for _, features in ipairs{512, 4096, 8192} do step(nn.LayerNormalization(features), 256, features) end

step(nn.ClLSTM(65, 128), 50, 50, 65)

local rows = torch.ClTensor(128, 50000)
rows:cumsum(2)
rows:topk(10, 2)
rows:sort(2)

-- Each takes another variant of the general map kernel.
local x = torch.ClTensor(50, 128)
for _, map in ipairs{torch.sigmoid, torch.sin, function() return torch.ClLongTensor(50, 128):copy(x) end} do
   map(x):sum()
end
if cltorch.hasDoubles() then
   local wide = torch.ClDoubleTensor(1024, 1024)
   torch.mm(wide, wide)
   cltorch.synchronize()
end
