-- xlua.Profiler: named stopwatches, of real time and processor time.

local Profiler = {}
Profiler.__index = Profiler

-- With 'fps' as the second argument, the report also gives laps per second.
function Profiler:start(name, unit)
   local event = self.events[name]
   if not event then
      event = {name = name, fps = unit == 'fps' or nil}
      self.events[name], self.list[#self.list + 1] = event, event
   end
   event.cpu, event.real = os.clock(), sys.clock()
end

local function started(profiler, name)
   return profiler.events[name] or error(('xlua.Profiler: %s has not been started'):format(tostring(name)), 3)
end

function Profiler:cpu(name, divider)
   local event = started(self, name)
   event.cpud = (os.clock() - event.cpu) / (divider or 1)
   return event.cpud
end

function Profiler:real(name, divider)
   local event = started(self, name)
   event.reald = (sys.clock() - event.real) / (divider or 1)
   return event.reald
end

function Profiler:lap(name, divider)
   local seconds = self:real(name, divider)
   self:cpu(name, divider)
   if self.verbose then self:print(name) end
   return seconds
end

function Profiler:format(name)
   local event = started(self, name)
   local rate = event.fps and event.reald and (', %f a second'):format(1 / event.reald) or ''
   return ('%s: %f s real, %f s of processor%s'):format(name, event.reald or 0, event.cpud or 0, rate)
end

function Profiler:formatAll()
   local lines = {}
   for i, event in ipairs(self.list) do lines[i] = self:format(event.name) end
   return table.concat(lines, '\n')
end

function Profiler:print(name)
   if not self.off then print(self:format(name)) end
end

function Profiler:printAll()
   if not self.off then print(self:formatAll()) end
end

return function(mode, verbose)
   return setmetatable({events = {}, list = {}, off = mode == 'off' or mode == false, verbose = verbose or false},
      Profiler)
end
