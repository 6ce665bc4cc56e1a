-- Times one of bench/host/cases.lua on host tensors: th worker.lua NUMBER TYPE RESULT
-- It saves the case's output, and the seconds of a step by the wall clock and by the processor's.

require 'nn'
local measure = require 'bench.measure'

local ROUNDS, ROUND_SECONDS = 5, 0.02
local case, typeName = require('bench.host.cases')[tonumber(arg[1])], arg[2]

-- Torch7 and the standalone host draw the same weights and inputs from a seed.
torch.setdefaulttensortype 'torch.FloatTensor'
torch.manualSeed(1)
local module, input = case.build():type(typeName), torch.FloatTensor(unpack(case.sizes)):uniform(-1, 1):type(typeName)
local classes = case.classes and torch.LongTensor(case.classes)
if module.evaluate and not case.backward then module:evaluate() end

local output = module:forward(input, classes)
output = torch.isTensor(output) and output:clone() or torch.DoubleTensor{output}
local gradient = output:clone():uniform(-1, 1)

local function step()
   module:forward(input, classes)
   if case.backward then return module[case.backward](module, input, gradient) end
end

local function round(steps)
   local timer = torch.Timer()
   for _ = 1, steps do step() end
   local time = timer:time()
   return time.real, time.user + time.sys
end

local result, steps, wall, processor = {output = output:float()}, 1, {}, {}
result.gradInput = case.backward and step():float():clone()
while case.tiny and select(2, round(steps)) < ROUND_SECONDS do steps = 2 * steps end
for i = 1, ROUNDS do wall[i], processor[i] = round(steps) end
result.seconds, result.processorSeconds = measure.median(wall) / steps, measure.median(processor) / steps
torch.save(arg[3], result)
