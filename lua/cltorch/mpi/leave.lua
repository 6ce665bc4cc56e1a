-- For atExit: ends MPI.

local collectives = require 'cltorch.mpi.collectives'
local launcher = require 'cltorch.mpi.launcher'
local library = require 'cltorch.mpi.library'

return function(status)
   if status ~= 0 then
      -- mpirun stops all ranks when one exits without finalizing.
      io.stderr:write(('cltorch.mpi: rank %d of %d failed, which ends the job\n'):format(launcher.rank, launcher.size))
      return
   end
   -- While other ranks still try to communicate, each attempt meets this and raises.
   repeat until not collectives.disagreement 'the end of its program'
   library.call 'Finalize'
end
