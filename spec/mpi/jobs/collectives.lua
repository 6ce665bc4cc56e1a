-- Checks cltorch.mpi on each rank, against sums worked out without it.

local mpi = require 'cltorch.mpi'
local checks = require 'spec.mpi.jobs.checks'
local elements = require 'clcore.elements'

local rank, size = mpi.rank(), mpi.size()
assert(size == tonumber(arg[1]) and mpi.localRank() == rank)
assert(cltorch.getDevice() == (tonumber(os.getenv 'CLTORCH_DEVICE' or '') or rank % cltorch.getDeviceCount() + 1))

local function valuesOf(someRank)
   return torch.range(1, 24):add(5 * someRank):view(4, 6)
end

local LAYOUTS = {
   whole = function(tensor) return tensor end,
   rows = function(tensor) return tensor:narrow(1, 2, 2) end,
   columns = function(tensor) return tensor:narrow(2, 2, 3) end,
   transposed = function(tensor) return tensor:t() end,
   expanded = function(tensor) return tensor:narrow(1, 3, 1):expand(5, 6) end,
}

local total = valuesOf(0)
for other = 1, size - 1 do total:add(valuesOf(other)) end

local function checkClass(Tensor)
   -- The order of `pairs` differs between processes.
   for name, view in require('pl.tablex').sort(LAYOUTS) do
      -- What lies outside the view must stay as it was.
      local function check(inside, call, ...)
         local tensor, expected = Tensor.new(4, 6):copy(valuesOf(rank)), valuesOf(rank)
         local part = view(tensor)
         assert(rawequal(call(part, ...), part))
         view(expected):copy(view(inside))
         checks.near(expected, torch.DoubleTensor(4, 6):copy(tensor), 0, Tensor.__typename .. ', ' .. name)
      end
      check(total, mpi.allreduce)
      check(valuesOf(0), mpi.broadcast)
      check(valuesOf(size - 1), mpi.broadcast, size - 1)
   end
   assert(mpi.broadcast(mpi.allreduce(Tensor.new())):nElement() == 0)
end

for _, Tensor in elements.classes 'host' do checkClass(Tensor) end
for element, Tensor in elements.classes 'device' do
   if element.host ~= 'Double' or cltorch.hasDoubles() then checkClass(Tensor) end
end

-- Integers wrap as Torch's do, and neither longs nor doubles pass through a narrower type.
local bytes = mpi.allreduce(torch.ByteTensor(256):fill(200))
assert(bytes:min() == 200 * size % 256 and bytes:max() == bytes:min())
local long = torch.LongTensor(1)
long:data()[0] = 2LL ^ 60 + 1
assert(mpi.allreduce(long):data()[0] == (2LL ^ 60 + 1) * size)
assert(mpi.allreduce(torch.DoubleTensor{1 + 2 ^ -40})[1] == size * (1 + 2 ^ -40))

-- More than one call of MPI carries, and a device on one rank against the host on the others.
local large = mpi.broadcast(mpi.allreduce(torch.IntTensor(2 ^ 24 + 3):fill(rank + 1)):add(rank))
assert(large:min() == size * (size + 1) / 2 and large:max() == large:min())
assert(mpi.allreduce((rank == 0 and torch.ClTensor or torch.FloatTensor)(3):fill(1)):sum() == 3 * size)

for _, count in ipairs{0, 1, 7, 12} do
   local first, own = mpi.share(count)
   local taken = torch.IntTensor(count + 1):zero()
   for i = first, first + own - 1 do taken[i] = 1 end
   assert(mpi.allreduce(taken):eq(1):sum() == count and taken[count + 1] == 0 and math.abs(own - count / size) < 1)
end

torch.manualSeed(1)
checks.unlikeOnAllRanks(torch.ClTensor(200):bernoulli(), 'a mask')
checks.alikeOnAllRanks(torch.ClTensor(200):uniform(), 'a draw from the host')

checks.raises('allreduce: expected a tensor.* not table', mpi.allreduce, {1})
checks.raises('root must be a rank from 0 to ' .. size - 1, mpi.broadcast, torch.Tensor(1), size)
checks.raises('expected a count', mpi.share, -1)

-- Every rank gets the error, and the job can go on.
if size > 1 then
   local isLast = rank == size - 1
   checks.raises('rank 0 is at allreduce of a float tensor of size 2x3, but rank %d is at .* size 2x4', mpi.allreduce,
      torch.ClTensor(2, isLast and 4 or 3):zero())
   checks.raises('size 3, but .* size 0', mpi.broadcast, isLast and torch.Tensor() or torch.Tensor(3))
   checks.raises('float tensor.* int tensor', mpi.allreduce, (isLast and torch.IntTensor or torch.FloatTensor)(3))
   checks.raises('from rank 0.* from rank 1', mpi.broadcast, torch.Tensor(3), isLast and 1 or 0)
   checks.raises('allreduce.* barrier', isLast and mpi.barrier or mpi.allreduce, torch.Tensor(3))

   if rank == 0 then
      local child = assert(io.popen [[scripts/th -e "io.write(require('cltorch.mpi').size())"]])
      assert(child:read '*a' == '1', 'a program that a rank runs is no rank')
      child:close()
   end
end

mpi.barrier()
checks.passed()
-- A program may end either way.
if rank == 1 then os.exit(0) end
