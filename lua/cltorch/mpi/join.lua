-- Loading this starts MPI, once for the process, and arranges for it to end.

local ffi = require 'ffi'
local atExit = require 'cltorch.mpi.atExit'
local launcher = require 'cltorch.mpi.launcher'
local library = require 'cltorch.mpi.library'

local THREAD_FUNNELED = 1
local answer = ffi.new 'int[1]'

library.call('Initialized', answer)
if answer[0] == 0 then
   library.call('Init_thread', nil, nil, THREAD_FUNNELED, answer)
   library.call('Comm_set_errhandler', library.world, library.errorsReturn)
   library.call('Comm_size', library.world, answer)
   if answer[0] ~= launcher.size then
      error(('cltorch.mpi: mpirun started %d ranks, but the MPI library finds %d: they must come from one installation')
         :format(launcher.size, answer[0]), 0)
   end
   atExit 'cltorch.mpi.leave'
end
launcher.noteJoined()
