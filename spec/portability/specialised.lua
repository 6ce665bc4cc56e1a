-- Like workload.lua, for the programs that fuse a map with a convolution, a product or a sum, and for those of rows. It
-- runs with CLTORCH_SPECIALISE=always, so that they are all built.

require 'clnn'

for _, layer in ipairs{
   {64, 56, 256, 256, 3, 3, 1, 1, 1, 1}, {32, 56, 64, 256, 1, 1}, {4, 256, 32, 3, 9, 9},
   {128, 32, 16, 16, 3, 3, 1, 1, 1, 1},
} do
   local net = nn.Sequential():add(nn.ReLU()):add(nn.SpatialConvolution(unpack(layer, 3)))
   net:add(nn.SpatialBatchNormalization(layer[4])):add(nn.ReLU(true)):cl():evaluate()
   local input = torch.ClTensor(layer[1], layer[3], layer[2], layer[2])
   net:updateGradInput(input, net:forward(input):clone())
   cltorch.synchronize()
end

for _, side in ipairs{7, 8} do
   local net = nn.Sequential():add(nn.SpatialBatchNormalization(64)):add(nn.ReLU(true)):cl()
   local input = torch.ClTensor(32, 64, side, side)
   net:backward(input, net:forward(input):clone())
   cltorch.synchronize()
end

local x, y = torch.ClTensor(1024, 1024), torch.ClTensor(1024, 1024)
x:abs():sum()
torch.add(x, -1, y):abs():sum()

local input, weight, state = torch.ClTensor(2, 128), torch.ClTensor(128, 512), torch.ClTensor(2, 128)
local gates = (input * weight):add(input * weight:view(512, 128):t())
for _, gate in ipairs(gates:chunk(4, 2)) do state:cmul(gate:sigmoid()) end
state:sum()
