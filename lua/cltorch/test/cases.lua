-- The cases of cltorch.test() for an element type: one for each name in the table of operations, and then those that
-- need code.

local compare = require 'cltorch.test.compare'
local evaluate = require 'cltorch.test.evaluate'
local inputs = require 'cltorch.test.inputs'
local retype = require 'cltorch.test.retype'

local IS_RECENT_HOST = torch.DoubleTensor.lerp ~= nil

-- They need no kernel of their own for each type, so every run can afford them.
local QUICK = {add = true, cmul = true, div = true, lt = true, copy = true, fill = true, bitxor = true}

local function check(call, Tensor)
   local isFloat = Tensor == torch.ClTensor
   local contiguous = {layout = 'contiguous', values = Tensor}
   local strided = {
      layout = 'strided', values = Tensor,
      indices = isFloat and Tensor or torch.ClLongTensor, mask = isFloat and Tensor or torch.ClByteTensor,
   }
   local expected = evaluate.onHost(call)
   local function expect(how, actual, wanted)
      local what = ('%s %s'):format(evaluate.describe(call), how)
      compare(#actual, #wanted, 0, what .. ': the number of results')
      for i = 1, #wanted do compare(actual[i], wanted[i], call.tolerance, ('%s: result %d'):format(what, i)) end
   end

   for _, way in ipairs{contiguous, strided} do
      expect(way.layout, evaluate.results(call, evaluate.arguments(call, way), call.method), expected)
   end
   if call.inPlace then
      local arguments = evaluate.arguments(call, strided)
      evaluate.results(call, arguments, true)
      expect('in place', {arguments[1]}, expected)
   end
   if not call.results then return end

   local arguments, given = evaluate.arguments(call, contiguous), {}
   for i = 1, call.results do
      given[i] = inputs.layouts.strided(i == 1 and Tensor or strided.indices, expected[1]:size():totable())
      table.insert(arguments, i, given[i])
   end
   evaluate.results(call, arguments)
   expect('into given results', {unpack(given, 1, #expected)}, expected)

   arguments = evaluate.arguments(call, contiguous)
   table.insert(arguments, 1, evaluate.firstTensor(arguments))
   evaluate.results(call, arguments)
   expect('into its own input', {arguments[1]}, {expected[1]})
end

local function checkAll(name, calls, Tensor)
   if not evaluate.hasReference(name) then return 'skipped', 'this Torch7 has no such function to compare with' end
   local leftOut = {}
   for _, call in ipairs(calls) do
      if call.recent and not IS_RECENT_HOST then
         table.insert(leftOut, evaluate.describe(call))
      else
         check(call, Tensor)
      end
   end
   if #leftOut > 0 then
      return 'skipped', 'this Torch7 is too old to check these calls: ' .. table.concat(leftOut, ', ')
   end
end

return function(element)
   local cases, callsOf, Tensor = {}, {}, torch[element.device .. 'Tensor']
   for _, original in ipairs(require 'cltorch.test.operations') do
      local name, call = original[1], retype(original, element)
      if call and not callsOf[name] then
         callsOf[name] = {}
         local function run() return checkAll(name, callsOf[name], Tensor) end
         table.insert(cases, {name = name, run = run, isQuick = QUICK[name]})
      end
      if call then table.insert(callsOf[name], call) end
   end

   for _, case in ipairs(require 'cltorch.test.types') do
      table.insert(cases, {name = case[1], run = function() return case[2](element, Tensor) end, isQuick = true})
   end
   for _, module in ipairs(element.host == 'Float' and {'cltorch.test.random', 'cltorch.test.features'} or {}) do
      for _, case in ipairs(require(module)) do table.insert(cases, {name = case[1], run = case[2]}) end
   end
   return cases
end
