-- The current device, and the calls that cutorch has for its global state.

local internal = require('cltorch_native').internal

-- The ranks that mpirun has started on one machine take its devices in turn.
local localRank = require('cltorch.mpi.launcher').localRank
if localRank > 0 and (os.getenv 'CLTORCH_DEVICE' or '') == '' and cltorch.getDeviceCount() > 1 then
   cltorch.setDevice(localRank % cltorch.getDeviceCount() + 1)
end

local function restore(device, ok, ...)
   cltorch.setDevice(device)
   if not ok then error((...), 0) end
   return ...
end

--- Calls `work` with another device current, and returns what it returns.
function cltorch.withDevice(device, work)
   if work == nil then error('cltorch.withDevice: expected a device and a function', 2) end
   local before = cltorch.getDevice()
   cltorch.setDevice(device)
   return restore(before, pcall(work))
end

--- Unlike cutorch's, it leaves every tensor valid.
function cltorch.deviceReset()
   collectgarbage()
   collectgarbage()
   internal.releaseMemory()
   cltorch.setDefaultStream()
end

-- The state lives in the library, so this is only a token, for code that passes it around.
local state = newproxy()
function cltorch.getState() return state end

-- Device memory always counts towards garbage collection.
function cltorch.setHeapTracking() end
