-- The cases of cltorch.test(): one for each name in the table of operations, and then those that need code.

local compare = require 'cltorch.test.compare'
local evaluate = require 'cltorch.test.evaluate'
local inputs = require 'cltorch.test.inputs'

local CONTIGUOUS = {class = torch.ClTensor, layout = 'contiguous', hostIndices = true}
local STRIDED = {class = torch.ClTensor, layout = 'strided'}

local IS_RECENT_HOST = torch.DoubleTensor.lerp ~= nil

local function check(call)
   local expected = evaluate.onHost(call)
   local function expect(how, actual, wanted)
      local what = ('%s %s'):format(evaluate.describe(call), how)
      compare(#actual, #wanted, 0, what .. ': the number of results')
      for i = 1, #wanted do compare(actual[i], wanted[i], call.tolerance, ('%s: result %d'):format(what, i)) end
   end

   for _, way in ipairs{CONTIGUOUS, STRIDED} do
      expect(way.layout, evaluate.results(call, evaluate.arguments(call, way), call.method), expected)
   end
   if call.inPlace then
      local arguments = evaluate.arguments(call, STRIDED)
      evaluate.results(call, arguments, true)
      expect('in place', {arguments[1]}, expected)
   end
   if not call.results then return end

   local arguments, given = evaluate.arguments(call, CONTIGUOUS), {}
   for i = 1, call.results do
      given[i] = inputs.layouts.strided(torch.ClTensor, expected[1]:size():totable())
      table.insert(arguments, i, given[i])
   end
   evaluate.results(call, arguments)
   expect('into given results', {unpack(given, 1, #expected)}, expected)

   arguments = evaluate.arguments(call, CONTIGUOUS)
   table.insert(arguments, 1, evaluate.firstTensor(arguments))
   evaluate.results(call, arguments)
   expect('into its own input', {arguments[1]}, {expected[1]})
end

local cases, callsOf = {}, {}
for _, call in ipairs(require 'cltorch.test.operations') do
   local name = call[1]
   if not callsOf[name] then
      callsOf[name] = {}
      cases[#cases + 1] = {name = name, run = function()
         if not evaluate.hasReference(name) then
            return 'skipped', 'this Torch7 has no such function to compare with'
         end
         local leftOut = {}
         for _, each in ipairs(callsOf[name]) do
            if each.recent and not IS_RECENT_HOST then
               table.insert(leftOut, evaluate.describe(each))
            else
               check(each)
            end
         end
         if #leftOut > 0 then
            return 'skipped', 'this Torch7 is too old to check these calls: ' .. table.concat(leftOut, ', ')
         end
      end}
   end
   table.insert(callsOf[name], call)
end

for _, module in ipairs{'cltorch.test.random', 'cltorch.test.features'} do
   for _, case in ipairs(require(module)) do cases[#cases + 1] = {name = case[1], run = case[2]} end
end

return cases
