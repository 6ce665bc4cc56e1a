-- killed.lua FILE SCRIPT ARGUMENT... runs an example, and kills rank 1 at the first step of Adam after FILE appears.

local ffi = require 'ffi'
local mpi = require 'cltorch.mpi'
require 'optim'

ffi.cdef 'int raise(int signal);'
local SIGKILL = 9

local file, script, adam = arg[1], arg[2], optim.adam
function optim.adam(...)
   if mpi.rank() == 1 and paths.filep(file) then ffi.C.raise(SIGKILL) end
   return adam(...)
end

_G.arg = {unpack(arg, 3)}
dofile(script)
