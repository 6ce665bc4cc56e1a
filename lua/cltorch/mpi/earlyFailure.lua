-- For atExit. MPICH's mpirun overlooks a process that fails before it has started MPI, and the others would wait for
-- that one for ever. So it is told, in the PMI protocol, on the socket that it gave to the process.

local ffi = require 'ffi'
local launcher = require 'cltorch.mpi.launcher'

ffi.cdef [[
   intptr_t send(int socket, const void *data, size_t length, int flags);
   int usleep(unsigned microseconds);
]]

-- mpirun drops the output that it has not passed on when it aborts.
local MICROSECONDS_FOR_OUTPUT = 200000

local socket = tonumber(os.getenv 'PMI_FD' or '')

return function(status)
   if status == 0 or not socket or launcher.hasJoined() then return end
   local command = ('cmd=abort exitcode=%d\n'):format(status)
   io.stdout:flush()
   ffi.C.usleep(MICROSECONDS_FOR_OUTPUT)
   ffi.C.send(socket, command, #command, 0)
end
