-- Builds the kernels of some layers, which leaves them in the cache: th worker.lua checked|unchecked CASE:SIZE...
-- The numbers count the cases of bench/models/layers.lua, and the sizes of each.

local cases = require 'bench.models.layers'
local steps = require 'bench.layers.steps'

torch.setdefaulttensortype 'torch.FloatTensor'
for i = 2, #arg do
   local number, size = arg[i]:match '(%d+):(%d+)'
   local case = cases[tonumber(number)]
   local sizes = case.sizes[tonumber(size)]
   local step = steps.prepare(case, sizes, 'torch.CudaTensor')
   if arg[1] == 'checked' then steps.check(case, sizes, step) end
   steps.time(step)
   collectgarbage()
end
print 'finished'
