require 'cltorch.torch'
local observe = require 'spec.standalone.nn.observe'
local cases = require 'spec.standalone.nn.cases'

local recorded = {}
for line in io.lines('spec/fixtures/torch7-nn.tsv') do
   local name, result = line:match('^(.-)\t(.*)$')
   if name then recorded[name] = result end
end

-- The text without its decimals, and the decimals.
local function separate(text)
   local numbers = {}
   return text:gsub('%-?%d+%.%d+', function(number)
      table.insert(numbers, tonumber(number))
      return '#'
   end), numbers
end

for kind, title in pairs{
   computed = 'modules give the initial weights, outputs and gradients recorded from Torch7:',
   delegated = 'layers give the values recorded from Torch7:',
   optimisers = 'optimisers take the steps recorded from Torch7:',
} do
   describe(title, function()
      for _, case in ipairs(cases[kind]) do
         it(observe.name(case), function()
            local expectedText, expected = separate(recorded[observe.name(case)])
            local text, numbers = separate(observe[kind](case))
            assert.equal(expectedText, text)
            for i, number in ipairs(numbers) do assert.near(expected[i], number, 1e-7) end
         end)
      end
   end)
end
