-- Random geometries, against the same module on Torch7's CPU.

require 'clnn'
local generators = require 'spec.clnn.spatial.generators'

local ROUNDS = 12

local function pass(module, input, gradOutput)
   local results = {output = module:forward(input):float():clone()}
   gradOutput = gradOutput or torch.randn(results.output:size()):float()
   module:zeroGradParameters()
   results.gradInput = module:backward(input, gradOutput:typeAs(input), 0.5):float():clone()
   for i, gradient in ipairs(select(2, module:parameters()) or {}) do
      results['gradient ' .. i] = gradient:float():clone():view(-1)
   end
   return results, gradOutput
end

local function check(generate)
   local module, sizes, single = generate()
   if not single and torch.random(2) == 1 then table.insert(sizes, 1, torch.random(3)) end
   local input, onDevice = torch.randn(unpack(sizes)):float(), module:float():clone()
   local expected, gradOutput = pass(module, input)
   onDevice.randomSamples = module.randomSamples
   local actual = pass(onDevice:cl(), input:cl(), gradOutput)
   for name, values in pairs(expected) do
      local what = ('%s of %s on %s'):format(name, torch.type(module), table.concat(sizes, 'x'))
      assert.are.same(values:size():totable(), actual[name]:size():totable(), what)
      local tolerance = 1e-4 * (1 + values:clone():abs():clamp(0, 1e3):max())
      assert.is_true((values - actual[name]):abs():le(tolerance):all(), what)
   end
end

describe('against the CPU', function()
   if torch._standalone then return pending('only Torch7 runs these layers on the CPU') end
   for name, generate in require('pl.tablex').sort(generators) do
      if not torch.getmetatable('nn.' .. name) then
         pending(name .. ' is not in this nn')
      else
         it(name, function()
            torch.manualSeed(1)
            for _ = 1, ROUNDS do check(generate) end
         end)
      end
   end
end)
