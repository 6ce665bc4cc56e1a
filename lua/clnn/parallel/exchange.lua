-- Passes buckets of tensors among the ranks of a job.
local native = require 'cltorch_native'
local collectives = require 'cltorch.mpi.collectives'
local elements = require 'clcore.elements'
local mpi = require 'cltorch.mpi'
local staging = require 'cltorch.mpi.staging'
local buckets = require 'clnn.parallel.buckets'
local progress = require 'clnn.parallel.progress'

local exchange = {}

-- What must be alike on all ranks. The checksum stands for the sizes of the tensors, which would not fit.
local function describe(what, plan, number, tensors)
   local bucket, checksum = plan[number], 0
   for _, position in ipairs(bucket) do
      local tensor = tensors[position]
      for dim = 1, tensor:dim() do checksum = (checksum * 65599 + tensor:size(dim) * dim) % 0xFFFFFFFB end
   end
   return ("nn.DistributedDataParallel's %s, bucket %d of %d (%d %s elements in %d tensors, checksum of sizes %d)")
      :format(what, number, #plan, bucket.count, staging.elementOf(tensors[bucket[1]]).host:lower(), #bucket, checksum)
end

local function hostBuffer(space, class, count)
   if getmetatable(space.host) ~= class then space.host = class.new() end
   return space.host:resize(count)
end

--- Gives every rank the values that rank 0 has in a list of tensors.
function exchange.broadcast(tensors)
   local plan, space = buckets.plan(tensors), {}
   if #plan == 0 then collectives.agree "nn.DistributedDataParallel's weights, of which there are none" end
   for number, bucket in ipairs(plan) do
      local flat = hostBuffer(space, staging.hostClass(tensors[bucket[1]]), bucket.count)
      if mpi.rank() == 0 then buckets.read(flat, bucket, tensors, space) end
      collectives.agree(describe('weights', plan, number, tensors))
      collectives.broadcast(flat:data(), bucket.count * flat:elementSize(), 0)
      if mpi.rank() > 0 then buckets.write(flat, bucket, tensors, space) end
   end
end

--- Runs `pass`, a backward pass of `network`, and leaves each gradient as its mean over the ranks. `space` keeps
-- buffers, and `stats` is added to.
--
-- A read waits for all that the device was given, and MPI moves data only during its calls. So a bucket is read when it
-- is complete, but sent only once the work for the next has gone to the device, which does that work meanwhile.
function exchange.average(network, pass, bucketBytes, space, stats)
   local gradients = buckets.gradients(network)
   local plan, flat = buckets.plan(gradients, bucketBytes), nil

   local function send(number)
      local timer = torch.Timer()
      collectives.agree(describe('gradients', plan, number, gradients))
      collectives.sum(flat:data(), flat:nElement(), staging.datatype(flat))
      stats.seconds, stats.buckets = stats.seconds + timer:time().real, stats.buckets + 1
      stats.bytes = stats.bytes + flat:nElement() * flat:elementSize()
      buckets.write(flat:div(mpi.size()), plan[number], gradients, space)
   end

   local result = progress.follow(network, plan, gradients, pass, function(number)
      local bucket = plan[number]
      local first = gradients[bucket[1]]
      if elements.isOnDevice(first) then cltorch.withDevice(first:getDevice(), native.internal.submit) end
      if number > 1 then send(number - 1) end
      flat = buckets.read(hostBuffer(space, staging.summingClass(first), bucket.count), bucket, gradients, space)
   end)
   if #plan > 0 then send(#plan) end
   stats.passes = stats.passes + 1
   return result
end

return exchange
