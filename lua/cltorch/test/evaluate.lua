-- Makes one call of the table of operations, on the host or on the device.

local internal = require('cltorch_native').internal
local inputs = require 'cltorch.test.inputs'

local evaluate = {}

-- Torch7's do, by accident, so what is compared is the tensor that they change.
local RETURN_THEIR_LAST_ARGUMENT = {maskedFill = true, indexFill = true, indexCopy = true, indexAdd = true}

--- The call's arguments. A way has a `layout`. For the device it has a class for each role of an input, and an input
-- whose role has none stays on the host.
function evaluate.arguments(call, way)
   local arguments = {}
   for i = 2, #call do
      local argument = call[i]
      if inputs.isInput(argument) then
         local class = way[i == 2 and 'values' or argument.role] or torch[argument.hostType .. 'Tensor']
         argument = inputs.layouts[way.layout](class, argument.sizes):copy(inputs.values(argument, i))
      end
      arguments[i - 1] = argument
   end
   return arguments
end

--- The list of what the call returns.
function evaluate.results(call, arguments, asMethod)
   local results = {(asMethod and arguments[1] or torch)[call[1]](unpack(arguments))}
   if RETURN_THEIR_LAST_ARGUMENT[call[1]] then results = {arguments[1]} end
   if torch.type(results[1]) == 'table' then results = results[1] end
   return {unpack(results, 1, call.keep or #results)}
end

local function hostHas(name)
   return torch.DoubleTensor[name] or torch.ByteTensor[name]
end

--- Whether there is a function of this name to compare with.
function evaluate.hasReference(name)
   return hostHas(name) or internal[name .. 'OnHost']
end

--- What Torch's CPU tensors give, in double precision. An element-wise function that they lack is run by src/cpu.
function evaluate.onHost(call)
   local arguments = evaluate.arguments(call, {layout = 'contiguous'})
   if hostHas(call[1]) then return evaluate.results(call, arguments, call.method) end
   local result = evaluate.firstTensor(arguments):clone()
   internal[call[1] .. 'OnHost'](result, unpack(arguments))
   return {result}
end

function evaluate.firstTensor(arguments)
   for _, argument in ipairs(arguments) do
      if torch.isTensor(argument) then return argument end
   end
end

--- As in "add(3x5, 0.75)".
function evaluate.describe(call)
   local words = {}
   for i = 2, #call do
      local argument = call[i]
      words[i - 1] = inputs.isInput(argument) and table.concat(argument.sizes, 'x')
         or type(argument) == 'function' and 'function' or tostring(argument)
   end
   return ('%s(%s)'):format(call[1], table.concat(words, ', '))
end

return evaluate
