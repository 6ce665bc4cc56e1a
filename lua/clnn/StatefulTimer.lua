-- Adds up the time between calls of `state`, under the name given at the end of each interval.

local StatefulTimer = torch.class('nn.StatefulTimer')

function StatefulTimer:__init(prefix)
   self.prefix, self.times, self.counts, self.timer, self.last = prefix or '', {}, {}, torch.Timer(), 0
end

function StatefulTimer:state(name)
   local now = self.timer:time().real
   self.times[name], self.counts[name] = (self.times[name] or 0) + now - self.last, (self.counts[name] or 0) + 1
   self.last = now
end

function StatefulTimer:dump()
   local names = {}
   for name in pairs(self.times) do names[#names + 1] = name end
   table.sort(names, function(a, b) return tostring(a) < tostring(b) end)
   for _, name in ipairs(names) do print(self.prefix .. name, self.times[name], self.counts[name]) end
end

-- A torch.Timer cannot be saved.
function StatefulTimer:write(file)
   file:writeObject{prefix = self.prefix, times = self.times, counts = self.counts}
end

function StatefulTimer:read(file)
   local saved = file:readObject()
   StatefulTimer.__init(self, saved.prefix)
   self.times, self.counts = saved.times, saved.counts
end
