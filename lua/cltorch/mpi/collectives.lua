-- The calls that all ranks make together, on plain memory. It needs no Torch.
--
-- MPI hangs, or corrupts memory, when ranks make different calls. So each exchange starts with `agree`.

local ffi = require 'ffi'
local launcher = require 'cltorch.mpi.launcher'
local library = require 'cltorch.mpi.library'

ffi.cdef 'int usleep(unsigned microseconds);'

local collectives = {}

local INTENT_BYTES = 192
-- MPI counts elements in an int, and takes scratch memory in proportion to a call.
local PIECE = 2 ^ 24
-- MPI's own waits spin. A rank that is kept waiting sleeps instead, and leaves its core to those that are behind.
local POLLS_BEFORE_SLEEP, SLEEP_MICROSECONDS = 200, 50

local own, all = ffi.new('char[?]', INTENT_BYTES), ffi.new('char[?]', INTENT_BYTES * launcher.size)
-- MPI_Status takes 24 bytes at most.
local request, flag, status = library.Request(), ffi.new 'int[1]', ffi.new 'int64_t[8]'

local function intentOf(rank)
   return ffi.string(all + rank * INTENT_BYTES)
end

--- Waits until every rank has said what it is about to do. If they differ, all get the same account of that.
function collectives.disagreement(intent)
   ffi.copy(own, intent:sub(1, INTENT_BYTES - 1))
   library.call('Iallgather', own, INTENT_BYTES, library.byte, all, INTENT_BYTES, library.byte, library.world, request)
   for polls = 1, math.huge do
      library.call('Test', request, flag, status)
      if flag[0] ~= 0 then break end
      if polls > POLLS_BEFORE_SLEEP then ffi.C.usleep(SLEEP_MICROSECONDS) end
   end
   for rank = 1, launcher.size - 1 do
      if intentOf(rank) ~= intentOf(0) then
         return ('rank 0 is at %s, but rank %d is at %s'):format(intentOf(0), rank, intentOf(rank))
      end
   end
end

--- Returns once every rank has called it with the same words, and raises on every rank if they differ.
function collectives.agree(intent)
   library.call('Is_thread_main', flag)
   if flag[0] == 0 then error('cltorch.mpi: only the thread that first loaded it may communicate', 0) end
   local disagreement = collectives.disagreement(intent)
   if disagreement then error('cltorch.mpi: the ranks differ: ' .. disagreement, 0) end
end

--- `data` points to `count` elements of `datatype`: 'int32', 'int64', 'float' or 'double'.
function collectives.sum(data, count, datatype)
   for first = 0, count - 1, PIECE do
      library.call('Allreduce', library.inPlace, data + first, math.min(PIECE, count - first), library[datatype],
         library.sum, library.world)
   end
end

function collectives.broadcast(data, bytes, root)
   for first = 0, bytes - 1, PIECE do
      library.call('Bcast', ffi.cast('char *', data) + first, math.min(PIECE, bytes - first), library.byte, root,
         library.world)
   end
end

return collectives
