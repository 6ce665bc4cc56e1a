-- Work that memory bandwidth bounds, against the device's copy limit, and the cost of one small call.

local measure = require 'bench.measure'
local opencl = require 'bench.peers.opencl'

local CALLS = 10

local function cases(x, y, side)
   local matrix, sums = x:view(side, side), x.new()
   return {
      {'x:add(0.5, y)', floats = 3, target = 0.8, function() return x:add(0.5, y) end},
      {'chain of five element-wise calls', floats = 3, target = 0.8,
         function() return x:mul(0.9):add(y):tanh():cmul(y):add(0.1) end},
      {'sum()', floats = 1, target = 0.8, function() return x:sum() end},
      {'row sums', floats = 1, target = 0.6, function() return sums:sum(matrix, 2) end},
      {'column sums', floats = 1, target = 0.6, function() return sums:sum(matrix, 1) end},
      {'transposed copy', floats = 2, target = 0.6, function() return y:copy(matrix:t()) end},
   }
end

return function(options, add)
   local side = options.small and 4096 or 8192
   local x, y = measure.random(side * side), measure.random(side * side)
   local hostX, hostY = torch.DoubleTensor(side * side), torch.DoubleTensor(side * side)
   local copySeconds = opencl.copy(x, CALLS)
   local references = cases(hostX, hostY, side)
   for i, case in ipairs(cases(x, y, side)) do
      local name, work = case[1], case[2]
      -- Until the kernel that will be timed is the one in use.
      for _ = 1, 2 do
         work()
         cltorch.synchronize()
      end
      hostX:copy(x)
      hostY:copy(y)
      measure.check(name, work(), references[i][2](), 1e-4)

      -- `stats` submits what is queued, which keeps one call from fusing with the next.
      local seconds = measure.seconds(function()
         work()
         cltorch.stats()
      end, CALLS)
      add{name = name, seconds = seconds, bytes = 4 * case.floats * side * side,
         target = not options.small and case.target,
         peers = {{'copy limit', copySeconds and copySeconds * case.floats / 2}}}
   end

   local small, calls = torch.ClTensor(50, 128):zero(), 0
   local seconds = measure.seconds(function()
      small:add(1)
      calls = calls + 1
   end, 2000)
   measure.check('a small call', small:min(), calls, 0)
   add{name = 'a call on 50 x 128', seconds = seconds, peers = {{'budget', not options.small and 1.5e-6}}, target = 1}
end
