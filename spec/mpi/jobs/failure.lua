-- Rank 1 goes wrong in the way that the argument names, while the others wait for it, or never communicate again.

local how = arg[1]
local fails = (os.getenv 'OMPI_COMM_WORLD_RANK' or os.getenv 'PMI_RANK') == '1'

require 'clnn'
if fails and how == 'early' then error 'no data on this machine' end
local mpi = require 'cltorch.mpi'

if how == 'backward' then
   local net = nn.Sequential():add(nn.Linear(2, 2)):add(nn.Identity()):add(nn.Linear(2, 2)):add(nn.Linear(2, 2)):cl()
   if fails then net:get(2).updateGradInput = function() error 'a faulty layer' end end
   net = nn.DistributedDataParallel(net, 1)
   local input = torch.ClTensor(2):fill(1)
   net:backward(input, net:forward(input))
elseif how == 'busy' then
   if fails then error 'a faulty rank' end
   local ffi = require 'ffi'
   ffi.cdef 'int pause(void);'
   while true do ffi.C.pause() end
elseif fails and how == 'leaves' then
   return
end
mpi.barrier()
