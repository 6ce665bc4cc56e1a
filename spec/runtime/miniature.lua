-- cltorch.test and clnn.test cut down for a simulator: small inputs only, and no finite differences.
-- Usage: th spec/runtime/miniature.lua [name ...], where a name is a test of either suite, or 'recurrent'.
-- Without names it runs everything. It ends by printing the kernels that ran, one a line.

require 'clnn'
local check = require 'clnn.test.check'
local inputs = require 'cltorch.test.inputs'
local runner = require 'cltorch.test.runner'
local tablex = require 'pl.tablex'

local MOST_ELEMENTS = 400

local function isLarge(sizes)
   local count = 1
   for _, size in ipairs(type(sizes) == 'table' and sizes or {}) do count = count * (tonumber(size) or 1) end
   return count > MOST_ELEMENTS
end

local calls = require 'cltorch.test.operations'
for i = #calls, 1, -1 do
   local function isLargeInput(value) return inputs.isInput(value) and isLarge(value.sizes) end
   if tablex.find_if(calls[i], isLargeInput) then table.remove(calls, i) else calls[i].results = nil end
end

local variants = check.variants
function check.variants(case)
   case.noDifferences, case.contiguous = true, true
   return tablex.filter(variants(case), function(variant) return not isLarge(variant.input) end)
end

local wanted, run = tablex.makeset{unpack(arg)}, runner.run
local function isWanted(case) return not next(wanted) or wanted[case.name] end
local unknown = tablex.copy(wanted)
function runner.run(package, casesOf)
   return run(package, function(element)
      local cases = casesOf(element)
      for _, case in ipairs(cases) do unknown[case.name] = nil end
      return tablex.filter(cases, isWanted)
   end, nil, os.getenv 'TYPES' or 'float')
end

-- On a GPU, a hidden size of 4 takes one launch for the sequence, and one of 3 takes one for each step.
local function recurrent()
   for _, class in ipairs{'ClRNN', 'ClGRU', 'ClLSTM'} do
      for hidden = 3, 4 do
         local layer, input = nn[class](2, hidden), torch.ClTensor(2, 2, 2):fill(0.5)
         assert(layer:backward(input, layer:forward(input)):norm() > 0)
      end
   end
end

cltorch.setProfiling(true)
cltorch.test()
clnn.test()
runner.run('recurrent layers', function() return {{name = 'recurrent', run = recurrent}} end)
assert(not next(unknown), 'there is no test named ' .. tostring(next(unknown)))
for _, row in ipairs(require('cltorch_native').internal.dumpProfiling()) do print('ran ' .. row.name) end
