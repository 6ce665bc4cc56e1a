-- Checks a conversion to .t7: the original and the file that was written run on the same random input.

local errors = require 'clcore.errors'
local Trace = require 'cltorch.model.onnx.trace'
local objects = require 'cltorch.model.objects'
local plain = require 'cltorch.model.plain'
local read = require 'cltorch.model.reader'
local structure = require 'cltorch.model.structure'

-- Of the largest output. Float rounding in a deep network stays well below it.
local TOLERANCE = 1e-3

-- A network that takes indices refuses the first kind of input, and perhaps the second.
local DRAWS = {
   function(tensor) return tensor:uniform() end,
   function(tensor) return tensor:random(2) end,
   function(tensor) return tensor:fill(1) end,
}

local check = {}

-- Gives the classes that are not defined, and the type of tensor that the network takes.
local function survey(network)
   local undefined, typeName = {}, 'torch.FloatTensor'
   for _, entry in ipairs(structure.list(network)) do
      local className = objects.className(entry.module)
      if objects.standsFor(entry.module) then undefined[className] = true end
      if torch.type(entry.module.weight) == 'torch.DoubleTensor' then typeName = 'torch.DoubleTensor' end
   end
   return objects.sortedKeys(undefined), typeName
end

local generator = torch.Generator()
torch.manualSeed(generator, 1)

-- As pcall, with the same random numbers each time. It leaves the program's own as they were.
local function withSeed(action, ...)
   local state = torch.getRNGState()
   torch.setRNGState(torch.getRNGState(generator))
   local done, result = pcall(action, ...)
   torch.setRNGState(state)
   return done, result
end

local function outputsOf(network, typeName, input)
   network:type(typeName)
   network:evaluate()
   local output = network:forward(Trace.map(input, function(tensor) return tensor:clone():type(typeName) end))
   return Trace.flatten(Trace.map(output, function(value)
      return type(value) == 'number' and torch.DoubleTensor{value} or value:double():clone()
   end))
end

local function firstLine(problem)
   return errors.withoutTraceback(problem):gsub('%s*\n%s*', ' ')
end

--- Runs the original. Gives its `input` and `outputs`, or else the classes that are `undefined`.
function check.run(source, sizes)
   local network = plain.copy(source, {isFaithful = true, keepsDoubles = true})
   local undefined, typeName = survey(network)
   if #undefined > 0 then return {undefined = undefined} end
   local firstProblem
   for _, draw in ipairs(DRAWS) do
      local _, input = withSeed(Trace.map, sizes, function(size) return draw(torch.FloatTensor(size)) end)
      local done, result = withSeed(outputsOf, network, typeName, input)
      if done then return {input = input, outputs = result} end
      firstProblem = firstProblem or result
   end
   error('the network does not run: ' .. firstLine(firstProblem), 0)
end

-- The largest difference, and the largest magnitude. Both may have the same NaNs and infinities.
local function measure(expected, actual)
   if not expected:isSameSizeAs(actual) then return math.huge, 0 end
   local isSame = expected:eq(actual):add(expected:ne(expected):cmul(actual:ne(actual)))
   local differences, magnitudes = (expected - actual):abs(), torch.abs(expected)
   differences:maskedFill(isSame, 0)
   differences:maskedFill(differences:ne(differences), math.huge)
   magnitudes:maskedFill(magnitudes:lt(math.huge):eq(0), 0)
   return differences:max(), magnitudes:max()
end

--- Gives the largest `difference` and the largest output, its `scale`, or else the classes that are `undefined`. It
-- raises an error if the file computes something else.
function check.compare(file, original)
   if original.undefined then return original end
   local network = read(file, function(contents) return (plain.copy(contents.root, {isFaithful = true})) end)
   local done, outputs = withSeed(outputsOf, network, select(2, survey(network)), original.input)
   if not done then error('the converted network does not run: ' .. firstLine(outputs), 0) end

   local result = {difference = #outputs == #original.outputs and 0 or math.huge, scale = 0}
   for i = 1, math.min(#outputs, #original.outputs) do
      local difference, scale = measure(original.outputs[i], outputs[i])
      result.difference, result.scale = math.max(result.difference, difference), math.max(result.scale, scale)
   end
   if result.difference > TOLERANCE * result.scale then
      error(('the converted network differs from the original by %.3g, in outputs of up to %.3g')
         :format(result.difference, result.scale), 0)
   end
   return result
end

return check
