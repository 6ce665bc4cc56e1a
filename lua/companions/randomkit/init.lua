-- Stands in for DeepMind's randomkit. Each function is `name([result,] parameters...)`. A parameter is a number, or a
-- tensor with one for each element of the result.

require 'cltorch.torch'
local distributions = require 'companions.randomkit.distributions'
local halves = require 'companions.halves'

local randomkit = {}

local function isFinite(value) return type(value) == 'number' and math.abs(value) < math.huge end

-- These have no meaning, and might not end, for a negative parameter.
local NEVER_NEGATIVE = {
   beta = true, binomial = true, chisquare = true, f = true, gamma = true, negative_binomial = true, poisson = true,
   standard_gamma = true, standard_t = true,
}

for name, draw in pairs(distributions) do
   local count, title = debug.getinfo(draw, 'u').nparams, 'randomkit.' .. name

   local function checked(values)
      for i = 1, count do
         if not isFinite(values[i]) or NEVER_NEGATIVE[name] and values[i] < 0 then
            halves.fail(title, 'parameter %d cannot be %s', i, tostring(values[i]))
         end
      end
      return unpack(values, 1, count)
   end

   randomkit[name] = function(...)
      local parameters, columns = {...}, {}
      local result = #parameters == count + 1 and torch.isTensor(parameters[1]) and table.remove(parameters, 1)
      if #parameters ~= count then halves.fail(title, 'expected %d parameters, not %d', count, #parameters) end
      for i, parameter in ipairs(parameters) do
         if torch.isTensor(parameter) then
            result = result or torch.Tensor(parameter:size())
            if parameter:nElement() ~= result:nElement() then
               halves.fail(title, 'parameter %d is of size %s, and the result of size %s', i, halves.sizeOf(parameter),
                  halves.sizeOf(result))
            end
            columns[i] = torch.DoubleTensor(parameter:nElement()):copy(parameter):totable()
         end
      end
      if not result then return draw(checked(parameters)) end
      local numbers = {}
      for element = 1, result:nElement() do
         for i, column in pairs(columns) do parameters[i] = column[element] end
         numbers[element] = draw(checked(parameters))
      end
      return result:copy(torch.DoubleTensor(numbers))
   end
end

-- The rock sets this global.
rawset(_G, 'randomkit', randomkit)

return randomkit
