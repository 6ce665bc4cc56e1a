-- There is no Slurm here. Its variables are set by hand, or made from those of an mpirun that speaks the same protocol.

local support = require 'spec.mpi.support'

local REPORT = "local mpi = require 'cltorch.mpi' "
   .. "print(('rank %d of %d: %d'):format(mpi.rank(), mpi.size(), mpi.allreduce(torch.ones(1))[1]))"
local STEP = 'SLURM_NTASKS=4 SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=3 SLURM_LOCALID=1 '

local function run(environment, code)
   return select(2, support.shell(environment .. ' scripts/th -e ' .. support.quote(code or REPORT)))
end

describe('under srun', function()
   for environment, cause in pairs{
      [STEP] = 'srun without MPI started this process, but its tasks cannot be joined.*%-%-mpi=pmix',
      [STEP .. 'PMI_SIZE=4 PMI_RANK=3'] = 'srun with PMI started this process, but no variable such as PMI_FD',
      [STEP .. 'PMIX_RANK=3'] = 'srun with PMIx started this process, but no variable such as PMIX_SERVER_URI',
      ['SLURM_PROCID=0 PMIX_RANK=0'] = 'SLURM_STEP_NUM_TASKS is not set',
      ['PMI_SIZE=2 PMI_RANK=0'] = 'an unknown launcher with PMI started',
      ['PMIX_RANK=0'] = 'an unknown launcher with PMIx started',
   } do
      it('a task that cannot join stops with the cause, given ' .. environment, function()
         assert.matches(cause, run(environment))
      end)
   end

   it('nn.DistributedDataParallel stops too, and a program that is no job runs', function()
      assert.matches('cannot be joined', run(STEP, "require 'clnn' nn.DistributedDataParallel(nn.Linear(2, 2))"))
      assert.matches('^2%s*$', run(STEP, "require 'clnn' print(torch.ClTensor{1, 1}:sum())"))
   end)

   it('a single task, a batch script and an mpirun of one rank are jobs of one', function()
      for _, environment in ipairs{
         'SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0 SLURM_LOCALID=0 PMIX_RANK=0', 'SLURM_NTASKS=4 SLURM_PROCID=0',
         STEP .. 'OMPI_COMM_WORLD_SIZE=1 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_LOCAL_RANK=0',
      } do
         assert.matches('^rank 0 of 1: 1', run(environment))
      end
   end)
end)

local AS_SRUN = {
   MPICH = 'export SLURM_STEP_NUM_TASKS=$PMI_SIZE SLURM_PROCID=$PMI_RANK SLURM_LOCALID=$MPI_LOCALRANKID; '
      .. 'unset MPI_LOCALRANKID',
   ['Open MPI'] = 'export SLURM_STEP_NUM_TASKS=$OMPI_COMM_WORLD_SIZE SLURM_PROCID=$PMIX_RANK SLURM_LOCALID=$PMIX_RANK; '
      .. 'unset OMPI_COMM_WORLD_SIZE OMPI_COMM_WORLD_RANK OMPI_COMM_WORLD_LOCAL_RANK',
}

support.withEachMpi(describe, pending, "a job with srun's variables", function(launcher)
   it('is joined', function()
      local output = launcher.run(2, {'-e', REPORT, prelude = AS_SRUN[launcher.name]})
      assert.equal(2, support.occurrences(output, 'rank [01] of 2: 2'), output)
   end)

   local it = support.itIf(launcher.name == 'Open MPI', "Open MPI: MPICH takes the job's size from the same variable")
   it('stops if the library finds another job', function()
      local output = launcher.fail(2, {'-e', REPORT, prelude = AS_SRUN[launcher.name] .. '; SLURM_STEP_NUM_TASKS=3'})
      assert.matches('as rank %d of 3, but to .* it is rank %d of 2', output)
   end)
end)
