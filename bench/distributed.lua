-- Measures the share of a training step that is spent waiting for gradients. Run it under mpirun.
-- docs/run/distributed.md has the method.

require 'clnn'
local mpi = require 'cltorch.mpi'

local cmd = torch.CmdLine()
cmd:text 'Times steps of a stack of linear layers on each rank, with and without the averaging of gradients.'
cmd:option('-layers', 8, 'linear layers')
cmd:option('-width', 1024, 'units in each')
cmd:option('-batch_size', 256, 'samples on each rank')
cmd:option('-bucket_mib', 8, 'the size of a bucket')
cmd:option('-rounds', 11, 'steps of each kind')
local options = cmd:parse(arg)

local WARM_UP_ROUNDS = 3

local layers = nn.Sequential()
for _ = 1, options.layers do layers:add(nn.Linear(options.width, options.width)):add(nn.Tanh()) end
local net = nn.DistributedDataParallel(layers:cl(), options.bucket_mib * 2 ^ 20)
local parameters, gradients = net:getParameters()
local input = torch.randn(options.batch_size, options.width):cl()

-- From when all ranks start to when the last has finished.
local function secondsOfStep()
   mpi.barrier()
   local timer = torch.Timer()
   gradients:zero()
   net:backward(input, net:forward(input))
   parameters:add(-1e-6, gradients)
   cltorch.synchronize()
   mpi.barrier()
   return timer:time().real
end

-- The two kinds take turns, so that both meet the same load.
local times = torch.DoubleTensor(options.rounds, 3)
for round = 1 - WARM_UP_ROUNDS, options.rounds do
   local before = net:stats().seconds
   local averaged, apart = secondsOfStep(), net:withoutAveraging(secondsOfStep)
   if round > 0 then times[round] = torch.DoubleTensor{averaged, apart, net:stats().seconds - before} end
end

if mpi.rank() == 0 then
   local averaged, apart, inMpi = unpack(times:median(1):mul(1000)[1]:totable())
   print(('%d ranks, %.1f MB of gradients: a step takes %.0f ms, and %.0f ms without averaging'):format(mpi.size(),
      4e-6 * gradients:nElement(), averaged, apart))
   print(('waiting: %.0f%% of the step; inside MPI: %.0f ms'):format(100 * (1 - apart / averaged), inMpi))
end
