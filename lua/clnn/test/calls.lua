-- Writes a case's `direct` from the argument lists of a THNN operation.

local calls = {}

local PHASES = {forward = '_updateOutput', backward = '_updateGradInput', accumulate = '_accGradParameters'}

--- Calls the function of that name with the named fields of `self`, or of `given`; `...` stands for all `settings`.
function calls.invoke(name, list, self, given, settings)
   local arguments = {}
   local function append(value)
      if torch.isTensor(value) then
         value = value:typeAs(given.input)
         arguments[value] = true -- cdata holds no reference
         value = value:cdata()
      end
      arguments[#arguments + 1] = value
   end
   for word in list:gmatch('%S+') do
      for _, value in ipairs(word == '...' and settings or {given[word] or self[word] or tonumber(word)}) do
         append(value)
      end
   end
   given.input.THNN[name](unpack(arguments))
end

--- `lists` has the arguments of each phase, as for `invoke`.
function calls.direct(operation, lists, settings, parameters)
   local description = {parameters = parameters}
   for phase, list in pairs(lists) do
      description[phase] = function(_, self, input, gradOutput, scale)
         local given = {input = input, gradOutput = gradOutput, scale = scale}
         calls.invoke(operation .. PHASES[phase], list, self, given, settings)
      end
   end
   return description
end

--- Lists for a layer without parameters, whose two passes end alike unless `backward` is given.
function calls.plain(forward, backward)
   return {forward = 'input output ' .. forward, backward = 'input gradOutput gradInput ' .. (backward or forward)}
end

--- Lists for a layer with a weight and a bias, from what follows those in each phase.
function calls.learnt(forward, backward, accumulate)
   return {
      forward = 'input output weight bias ' .. forward,
      backward = 'input gradOutput gradInput weight ' .. (backward or forward),
      accumulate = 'input gradOutput gradWeight gradBias ' .. (accumulate or forward) .. ' scale',
   }
end

--- An input without a batch dimension, and a batch of two.
function calls.inputs(...)
   return {{...}, {2, ...}}
end

--- A case for an operation that no class of nn calls.
function calls.classless(case)
   case.build = function() return require 'clnn.test.direct'(case.direct) end
   return case
end

return calls
