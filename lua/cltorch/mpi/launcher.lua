-- What mpirun has told this process through its environment. Reading it loads no MPI.

local ffi = require 'ffi'

ffi.cdef [[
   int getpid(void);
   int setenv(const char *name, const char *value, int overwrite);
]]

local VARIABLES = {
   {family = 'Open MPI', size = 'OMPI_COMM_WORLD_SIZE', rank = 'OMPI_COMM_WORLD_RANK',
      localRank = 'OMPI_COMM_WORLD_LOCAL_RANK'},
   {family = 'MPICH', size = 'PMI_SIZE', rank = 'PMI_RANK', localRank = 'MPI_LOCALRANKID'},
}
-- The process that has started MPI. A program that it runs inherits mpirun's variables, but is no rank.
local MEMBER = 'CLTORCH_MPI_PROCESS'

local launcher = {size = 1, rank = 0, localRank = 0}

local function number(variable)
   return tonumber((os.getenv(variable) or ''):match '^%d+$')
end

function launcher.noteJoined()
   ffi.C.setenv(MEMBER, tostring(ffi.C.getpid()), 1)
end

function launcher.hasJoined()
   return number(MEMBER) == ffi.C.getpid()
end

for _, names in ipairs(VARIABLES) do
   local size, rank, localRank = number(names.size), number(names.rank), number(names.localRank)
   if size and rank and localRank and size > 1 and (not number(MEMBER) or launcher.hasJoined()) then
      launcher.family, launcher.size, launcher.rank, launcher.localRank = names.family, size, rank, localRank
      break
   end
end

return launcher
