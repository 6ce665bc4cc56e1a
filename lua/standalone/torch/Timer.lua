-- torch.Timer, tic and toc.

local native = require 'cltorch_native'

local clocks = native.standalone.clocks

local function now()
   local real, user, system = clocks()
   return {real = real, user = user, sys = system}
end

local Timer
local function started()
   return setmetatable({_since = now()}, Timer):reset()
end
Timer = torch.newmetatable('torch.Timer', nil, started, nil, started)

-- A file holds only the class's name, so a timer starts anew when it is read.
function Timer:write() end
function Timer:read() end

function Timer:time()
   local current, times = self._since and now(), {}
   for clock, counted in pairs(self._counted) do
      times[clock] = counted + (current and current[clock] - self._since[clock] or 0)
   end
   return times
end

function Timer:reset()
   self._counted, self._since = {real = 0, user = 0, sys = 0}, self._since and now()
   return self
end

function Timer:stop()
   self._counted, self._since = self:time(), false
   return self
end

function Timer:resume()
   self._since = self._since or now()
   return self
end

function Timer:__tostring__()
   return ('torch.Timer [status: %s]'):format(self._since and 'running' or 'stopped')
end

function torch.tic()
   return (clocks())
end

function torch.toc(start)
   return clocks() - start
end
