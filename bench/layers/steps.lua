-- Makes, checks and times the step of one of bench/models/layers.lua at one size.

local measure = require 'bench.measure'

local steps = {}

local TOLERANCE = 1e-3
-- A step must run several times before its own kernels are built.
local WARM_UP_CALLS = 8
local QUIET_SECONDS = 0.02

function steps.name(case, sizes)
   return ('%s, %s'):format(case.name, table.concat(sizes, ' x '))
end

local function wholeNumbers(largest, ...)
   return torch.Tensor(...):random(largest):cuda()
end

-- Each is given the sizes of the input.
local KINDS = {}
function KINDS.reals(...) return measure.random(...):cuda() end
function KINDS.positive(...) return KINDS.reals(...):add(1.5) end
function KINDS.probabilities(...) return KINDS.reals(...):mul(0.45):add(0.5) end
function KINDS.logs(...) return KINDS.probabilities(...):log() end
function KINDS.signs(...) return KINDS.reals(...):gt(0):cuda():mul(2):add(-1) end
function KINDS.words(...) return wholeNumbers(10000, ...) end
function KINDS.classes(batch, classes, ...) return wholeNumbers(classes, batch, ...) end
function KINDS.labels(batch, classes)
   local labels = torch.Tensor(batch, classes):zero()
   labels:narrow(2, 1, 3):copy(torch.range(1, 3):view(1, 3):expand(batch, 3))
   return labels:cuda()
end

--- Gives the step to time, which returns the output and the input's gradient.
function steps.prepare(case, sizes, typeName)
   torch.manualSeed(1)
   local layer, inputs = case.build(unpack(sizes)):type(typeName), {}
   for i = 1, case.inputs or 1 do inputs[i] = KINDS[case.values or 'reals'](unpack(sizes)):type(typeName) end
   local input = case.inputs and inputs or inputs[1]
   local other
   if case.target then
      other = KINDS[case.target](unpack(sizes, 1, case.inputs and 1 or #sizes)):type(typeName)
   else
      other = KINDS.reals(unpack(layer:forward(input):size():totable())):type(typeName)
   end
   return function() return layer:forward(input, other), layer:backward(input, other) end
end

--- Raises unless the step gives what the same layer does in doubles.
function steps.check(case, sizes, step)
   local name = steps.name(case, sizes)
   local typeName = cltorch.hasDoubles() and 'torch.CudaDoubleTensor' or 'torch.CudaTensor'
   local expectedStep = steps.prepare(case, sizes, typeName)
   torch.manualSeed(2)
   local expectedOutput, expectedGradient = expectedStep()
   torch.manualSeed(2)
   local output, gradient = step()
   local function compare(what, got, expected)
      if type(got) == 'number' then return measure.check(what, got, expected, TOLERANCE) end
      measure.check(what, got:typeAs(expected):dist(expected), 0, TOLERANCE, expected:norm())
   end
   compare(name, output, expectedOutput)
   if case.inputs then gradient, expectedGradient = gradient[1], expectedGradient[1] end
   if case.values ~= 'words' then compare(name .. "'s gradInput", gradient, expectedGradient) end
end

--- The seconds and the launches of a step.
function steps.time(step)
   for _ = 1, WARM_UP_CALLS do step() end
   return measure.seconds(step, 1, nil, QUIET_SECONDS)
end

return steps
