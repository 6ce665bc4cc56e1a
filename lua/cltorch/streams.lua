-- cutorch's streams and events. A device has one queue, which runs calls in order, so every stream is that queue:
-- whatever a script asks to wait for has already been ordered.

local reserved, current = 0, 0

local function checked(name, stream)
   stream = tonumber(stream) or stream
   if type(stream) == 'number' and stream % 1 == 0 and stream >= 0 and stream <= reserved then return stream end
   error(('cltorch.%s: there is no stream %s: they go from 0 to %d'):format(name, tostring(stream), reserved), 3)
end

function cltorch.reserveStreams(count)
   count = tonumber(count) or count
   if not (type(count) == 'number' and count >= 0 and count < 2^31) then
      error('cltorch.reserveStreams: expected a count, not ' .. tostring(count), 2)
   end
   reserved = math.max(reserved, math.floor(count))
end

function cltorch.getNumStreams() return reserved end
function cltorch.getStream() return current end
function cltorch.setStream(stream) current = checked('setStream', stream) end
function cltorch.setDefaultStream() current = 0 end

function cltorch.streamSynchronize(stream)
   checked('streamSynchronize', stream)
   cltorch.synchronize()
end

local function checkAll(name, streams)
   if type(streams) ~= 'table' then error(('cltorch.%s: expected a table of streams'):format(name), 3) end
   for _, stream in pairs(streams) do
      if type(stream) == 'table' then
         for _, inner in pairs(stream) do checked(name, inner) end
      else
         checked(name, stream)
      end
   end
end

function cltorch.streamWaitFor(stream, others)
   checked('streamWaitFor', stream)
   checkAll('streamWaitFor', others)
end

function cltorch.streamWaitForMultiDevice(_, stream, others)
   checked('streamWaitForMultiDevice', stream)
   checkAll('streamWaitForMultiDevice', others)
end

function cltorch.streamBarrier(streams) checkAll('streamBarrier', streams) end
function cltorch.streamBarrierMultiDevice(streams) checkAll('streamBarrierMultiDevice', streams) end

local Event = torch.getmetatable 'cltorch.Event' or torch.class 'cltorch.Event'

function Event.waitOn() end
