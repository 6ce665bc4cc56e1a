-- Prints how long a module took, after every `print_interval` passes in each direction.
local Profile, parent = torch.class('nn.Profile', 'nn.Decorator')

function Profile:__init(module, interval, name)
   parent.__init(self, module)
   self.module, self.print_interval, self.name = module, interval or 100, name or torch.type(module)
   self.numFwds, self.summedFwdTime, self.numBwds, self.summedBwdTime = 0, 0, 0, 0
   self.timer = torch.Timer()
end

-- Work on a device is queued, so the clock must wait for it.
local function wait()
   local devices = package.loaded.cltorch
   if devices then devices.synchronize() end
end

local function time(method, direction, count, seconds)
   Profile[method] = function(self, input, gradOutput)
      wait()
      self.timer:reset()
      local result = parent[method](self, input, gradOutput)
      wait()
      self[count], self[seconds] = self[count] + 1, self[seconds] + self.timer:time().real
      if self[count] >= self.print_interval then
         print(('%s took %.3f seconds for %d %s passes'):format(self.name, self[seconds], self[count], direction))
         self[count], self[seconds] = 0, 0
      end
      return result
   end
end

time('updateOutput', 'forward', 'numFwds', 'summedFwdTime')
time('updateGradInput', 'backward', 'numBwds', 'summedBwdTime')
