-- Checks nn.DistributedDataParallel on each rank, against a plain network that sees the whole batch.
-- Rank 0 saves the trained network in the file that the argument names.

require 'clnn'
require 'nngraph'
local mpi = require 'cltorch.mpi'
local checks = require 'spec.mpi.jobs.checks'

local rank, size = mpi.rank(), mpi.size()
local BATCH, WIDTH, TOLERANCE = 12, 16, 1e-5
local SMALL_BUCKETS = 300

local function linear() return nn.Linear(WIDTH, WIDTH) end

local NETWORKS = {}

function NETWORKS.convolutional()
   return nn.Sequential():add(nn.View(-1, 1, 4, 4)):add(nn.SpatialConvolution(1, 4, 3, 3)):add(nn.Tanh())
      :add(nn.View(-1, WIDTH)):add(nn.Concat(2):add(nn.Linear(WIDTH, 6)):add(nn.Linear(WIDTH, 10))):add(linear())
end

-- The last layer's gradient is complete only after the first's pass, and one is the transpose of another.
function NETWORKS.shared()
   local first, middle, transposed = linear(), linear(), linear()
   transposed.weight:set(middle.weight:t())
   transposed.gradWeight:set(middle.gradWeight:t())
   return nn.Sequential():add(first):add(nn.Tanh()):add(middle):add(nn.Tanh()):add(transposed):add(linear())
      :add(first:clone('weight', 'bias', 'gradWeight', 'gradBias'))
end

function NETWORKS.graph()
   local input = nn.Identity()()
   local hidden = nn.Tanh()(linear()(input))
   return nn.gModule({input}, {nn.CAddTable(){linear()(hidden), linear()(input), hidden}})
end

local function batch(type)
   return torch.randn(BATCH, WIDTH):type(type), torch.randn(BATCH, WIDTH):type(type)
end

local function own(tensor)
   return tensor:narrow(1, mpi.share(BATCH))
end

local function pass(net, input, target, inTwoCalls)
   local gradient = (net:forward(input) - target):div(input:size(1))
   if not inTwoCalls then return net:backward(input, gradient) end
   net:updateGradInput(input, gradient)
   net:accGradParameters(input, gradient)
end

local function joined(tensors)
   local parts = {}
   for i, tensor in ipairs(tensors) do parts[i] = tensor:double():contiguous():view(-1) end
   return torch.cat(parts, 1)
end

local largest = 0

-- Each step gathers gradients over three batches, of which the first is not sent.
local function follows(name, type, bucketBytes, flattens)
   local function build(seed)
      torch.manualSeed(seed)
      local net = NETWORKS[name]()
      net:type(type)
      return net
   end
   local plain, net = build(1), nn.DistributedDataParallel(build(1 + rank), bucketBytes)
   if flattens then net:getParameters() end
   torch.manualSeed(9)
   for step = 1, 6 do
      plain:zeroGradParameters()
      net:zeroGradParameters()
      for part = 1, 3 do
         local input, target = batch(type)
         local function ownPass() pass(net, own(input), own(target), step % 2 == 0) end
         pass(plain, input, target)
         if part == 1 then net:withoutAveraging(ownPass) else ownPass() end
      end
      checks.near(joined(select(2, plain:parameters())), joined(select(2, net:parameters())), TOLERANCE,
         name .. "'s gradient")
      plain:updateParameters(0.02)
      net:updateParameters(0.02)
   end
   local weights = joined(net:parameters())
   largest = math.max(largest, checks.near(joined(plain:parameters()), weights, TOLERANCE, name .. "'s weight"))
   checks.alikeOnAllRanks(weights, name .. "'s weight")
   assert(net:stats().passes == (size > 1 and 12 or 0))
   return net
end

local trained = follows('convolutional', 'torch.ClTensor')
follows('convolutional', 'torch.ClTensor', SMALL_BUCKETS, rank == 0)
follows('shared', 'torch.ClTensor', SMALL_BUCKETS)
follows('shared', 'torch.ClTensor', 5 * SMALL_BUCKETS, true)
follows('graph', 'torch.ClTensor', SMALL_BUCKETS, true)
follows('shared', 'torch.DoubleTensor', SMALL_BUCKETS)

-- One rank can run and save the network by itself.
if rank == 0 then
   local input = batch 'torch.ClTensor'
   torch.save(arg[1], {net = trained, input = input, output = trained:forward(input):float()})
end

local function gradientOfOnes(net, input)
   net:zeroGradParameters()
   net:backward(input, net:forward(input):clone():fill(1))
end

do -- Several types in one network, and halves whose sum would overflow.
   local net = nn.DistributedDataParallel(nn.ParallelTable():add(nn.Linear(2, 2):clHalf()):add(nn.Linear(2, 2):float()))
   local input = {torch.ClHalfTensor(2):fill(40000 + 64 * rank), torch.FloatTensor(2):fill(rank)}
   net:zeroGradParameters()
   net:forward(input)
   net:backward(input, {torch.ClHalfTensor(2):fill(1), torch.FloatTensor(2):fill(1)})
   assert(net:get(1):get(1).gradWeight[1][1] == 40000 + 32 * (size - 1))
   assert(net:get(1):get(2).gradWeight[1][1] == (size - 1) / 2)
end

do -- Running statistics, and reset.
   torch.manualSeed(rank)
   local layer = nn.BatchNormalization(3):cl()
   local spread = layer.running_var or layer.running_std
   layer.running_mean:fill(rank + 2)
   spread:fill(rank + 3)
   local net = nn.DistributedDataParallel(nn.Sequential():add(nn.Linear(3, 3):cl()):add(layer))
   assert(layer.running_mean:mean() == 2 and spread:mean() == 3)
   net:reset()
   checks.alikeOnAllRanks(joined(net:parameters()), 'a new weight')
end

do -- A sparse layer takes the features that only other ranks have seen.
   local net = nn.DistributedDataParallel(nn.SparseLinear(size, 2))
   gradientOfOnes(net, torch.Tensor{{rank + 1, 1}})
   net:updateParameters(1)
   checks.alikeOnAllRanks(net:get(1).weight, 'a sparse weight')
end

for _, type in ipairs{'torch.ClTensor', 'torch.FloatTensor'} do
   local net, ones = nn.DistributedDataParallel(nn.Dropout():type(type)), torch.ones(200):type(type)
   torch.manualSeed(3)
   local first = net:forward(ones):clone()
   checks.unlikeOnAllRanks(first, 'a dropout mask')
   checks.alikeOnAllRanks(torch.randperm(20), 'a shuffle')
   assert(net:forward(ones):dist(first) > 0)
   torch.manualSeed(3)
   assert(net:forward(ones):dist(first) == 0)
end

if size > 1 then
   -- Buckets are sent before the pass reaches the first layer, which is then as it was.
   local layers = nn.Sequential():add(linear()):add(linear()):add(linear()):add(linear()):cl()
   local net, sent = nn.DistributedDataParallel(layers, 4 * (WIDTH + 1) * WIDTH), nil
   local function probe() sent = net:stats().buckets end
   layers:get(1).accGradParameters = probe
   gradientOfOnes(net, (batch 'torch.ClTensor'))
   assert(sent == 2 and net:stats().buckets == 4 and net:stats().bytes == 4 * 4 * (WIDTH + 1) * WIDTH)
   assert(rawget(layers:get(1), 'accGradParameters') == probe and not rawget(layers:get(2), 'backward'))

   checks.raises('ranks differ: .*weights.*%(9 .*%(12 ', nn.DistributedDataParallel, nn.Linear(rank == 0 and 2 or 3, 3))
   checks.raises('ranks differ', nn.DistributedDataParallel, rank == 0 and nn.CMul(2, 3) or nn.CMul(3, 2))
end

checks.passed()
if rank == 0 then io.write(('largest difference %.1e\n'):format(largest)) end
