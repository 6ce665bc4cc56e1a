require 'clnn'
local support = require 'spec.mpi.support'

local COLLECTIVES, TRAINING = 'spec/mpi/jobs/collectives.lua', 'spec/mpi/jobs/training.lua'
local FAILURE, RESUMING = 'spec/mpi/jobs/failure.lua', 'spec/mpi/jobs/resuming.lua'
local TWO_DEVICES = "POCL_DEVICES='pthread pthread'"

local function assertAllPassed(ranks, output)
   assert.equal(ranks, support.occurrences(output, ('rank %%d of %d passed'):format(ranks)), output)
end

-- The file of the training job holds a network, and an input with its output.
local function assertLoadsHere(file)
   local saved = torch.load(file)
   os.remove(file)
   assert.near(0, saved.net:forward(saved.input):float():dist(saved.output), 1e-5)
   saved.net:backward(saved.input, saved.net.output)
   assert.near(0, saved.net:float():forward(saved.input:float()):dist(saved.output), 1e-4)
end

describe('without mpirun', function()
   it('cltorch.mpi is a world of one, and loads no MPI', function()
      assertAllPassed(1, support.alone{COLLECTIVES, '1'})
      assert.equal(1, require('cltorch.mpi').size())
      assert.is_nil(package.loaded['cltorch.mpi.library'])
   end)

   it('nn.DistributedDataParallel is its module', function()
      local file = os.tmpname()
      assertAllPassed(1, support.alone{TRAINING, file})
      assertLoadsHere(file)
   end)

   it('nn.DistributedDataParallel explains bad arguments', function()
      local net = nn.DistributedDataParallel(nn.Tanh())
      assert.matches('expected a module, got nil', support.raised(nn.DistributedDataParallel))
      assert.matches('bucketBytes must be a positive', support.raised(nn.DistributedDataParallel, nn.Tanh(), 0))
      assert.matches('holds one module', support.raised(net.add, net, nn.Tanh()))
      assert.matches('expected a function', support.raised(net.withoutAveraging, net))
   end)
end)

support.withEachMpi(describe, pending, 'a job', function(launcher)
   it('sums and broadcasts every type and layout, on devices taken by local rank', function()
      assertAllPassed(3, launcher.run(3, {COLLECTIVES, '3', environment = TWO_DEVICES}))
   end)

   it('leaves the device to CLTORCH_DEVICE', function()
      assertAllPassed(2, launcher.run(2, {COLLECTIVES, '2', environment = TWO_DEVICES .. ' CLTORCH_DEVICE=1'}))
   end)

   for ranks = 2, 3 do
      it(('of %d ranks follows one process on the whole batch, and saves for any number'):format(ranks), function()
         local file = os.tmpname()
         assertAllPassed(ranks, launcher.run(ranks, {TRAINING, file}))
         assertAllPassed(5 - ranks, launcher.run(5 - ranks, {RESUMING, file, environment = TWO_DEVICES}))
         assertLoadsHere(file)
      end)
   end

   for _, case in ipairs{
      {'fails before it has started MPI', 'early', 'no data on this machine'},
      {'fails in the middle of a backward pass', 'backward', 'a faulty layer.*rank 1 of 2 failed'},
      {'fails while the other is busy', 'busy', 'a faulty rank.*rank 1 of 2 failed'},
      {'finishes too soon', 'leaves', 'rank 0 is at barrier, but rank 1 is at the end of its program'},
   } do
      it('ends with a message when a rank ' .. case[1], function()
         assert.matches(case[3], launcher.fail(2, {FAILURE, case[2]}))
      end)
   end

   it('explains a library that is missing, or is no MPI', function()
      local function withLibrary(file)
         return launcher.fail(2, {FAILURE, environment = 'CLTORCH_MPI_LIBRARY=' .. file})
      end
      assert.matches('library does not load.*libnone', withLibrary 'libnone.so')
      assert.matches('libm.so.6 is no library of MPI', withLibrary 'libm.so.6')
   end)
end)
