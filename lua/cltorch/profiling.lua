-- Prints the profiler's tables.

local internal = require('cltorch_native').internal

local function dump(rows, heading, switch)
   if #rows == 0 then
      print(('Nothing was recorded since the last dump; cltorch.%s(1) starts recording.'):format(switch))
      return rows
   end
   local seconds, calls, severalDevices = 0, 0, false
   for _, row in ipairs(rows) do
      seconds, calls = seconds + row.seconds, calls + row.calls
      severalDevices = severalDevices or row.device ~= rows[1].device
   end
   local function line(row, name)
      local share = seconds > 0 and 100 * row.seconds / seconds or 0
      local each = 1e6 * row.seconds / row.calls
      print(('%12.3f %6.1f%% %9d %11.1f  %s'):format(1e3 * row.seconds, share, row.calls, each, name))
   end

   print(('%12s %7s %9s %11s  %s'):format('total ms', 'share', 'calls', 'each us', heading))
   for _, row in ipairs(rows) do
      line(row, severalDevices and ('device %d: %s'):format(row.device, row.name) or row.name)
   end
   line({seconds = seconds, calls = calls}, 'all')
   return rows
end

function cltorch.dumpProfiling()
   return dump(internal.dumpProfiling(), 'kernel', 'setProfiling')
end

function cltorch.dumpTimings()
   return dump(internal.dumpTimings(), 'driver call', 'setTiming')
end
