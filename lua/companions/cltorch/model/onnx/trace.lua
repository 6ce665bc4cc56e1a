-- Runs a plain network on a sample input, module by module, and builds the graph of what it does.

local errors = require 'clcore.errors'
local Graph = require 'cltorch.model.onnx.graph'
local equivalents = require 'cltorch.model.equivalents'
local objects = require 'cltorch.model.objects'
local plain = require 'cltorch.model.plain'
local rules = require 'cltorch.model.onnx.rules'
local structure = require 'cltorch.model.structure'

require 'cltorch.model.onnx.containers'
require 'cltorch.model.onnx.convolutions'
require 'cltorch.model.onnx.dense'
require 'cltorch.model.onnx.dpnn'
require 'cltorch.model.onnx.nnx'
require 'cltorch.model.onnx.pointwise'
require 'cltorch.model.onnx.programs'
require 'cltorch.model.onnx.recurrent'
require 'cltorch.model.onnx.resampling'
require 'cltorch.model.onnx.sequencers'
require 'cltorch.model.onnx.shapes'
require 'cltorch.model.onnx.steps'
require 'cltorch.model.onnx.stn'
require 'cltorch.model.onnx.tables'
require 'cltorch.model.onnx.unpooling'

-- A tensor that flows between modules: its `name` in the graph, and a sample `tensor`, of which the sizes matter.
local Value = {}
Value.__index = Value

function Value:use()
   if self.overwrittenBy then
      rules.refuse(('it reads a tensor of which %s has overwritten a part'):format(self.overwrittenBy))
   end
   return self.name
end

function Value:size(dim)
   return self.tensor:size(dim)
end

function Value:sizes()
   return self.tensor:size():totable()
end

local Trace = setmetatable({}, Graph)
Trace.__index = Trace

--- Applies `convert` to the tensors or values in nested tables.
function Trace.map(nested, convert)
   if torch.isTensor(nested) or getmetatable(nested) == Value or type(nested) ~= 'table' then return convert(nested) end
   local result = {}
   for _, key in ipairs(objects.sortedKeys(nested)) do result[key] = Trace.map(nested[key], convert) end
   return result
end

function Trace.flatten(nested)
   local list = {}
   Trace.map(nested, function(item) list[#list + 1] = item end)
   return list
end

function Trace:value(name, tensor)
   if not torch.isTensor(tensor) or tensor:dim() == 0 then error('its output is not a tensor with elements', 0) end
   local value = setmetatable({name = name, tensor = tensor.new():set(tensor), rank = tensor:dim()}, Value)
   local storage = torch.pointer(tensor:storage())
   self.views[storage] = self.views[storage] or {}
   table.insert(self.views[storage], value)
   return value
end

--- A value of the given sizes, for a rule that has no module to run.
function Trace:sized(name, sizes)
   return self:value(name, torch.Tensor(torch.LongStorage(sizes)):fill(1))
end

local function isReshaped(a, b)
   return a:isContiguous() and b:isContiguous() and objects.identity(a) == objects.identity(b)
end

local function overlap(a, b)
   a:fill(1)
   b:fill(2)
   local overlaps = a:max() == 2
   b:fill(1)
   return overlaps
end

-- A module that works in place changes what every other reader of its input sees.
function Trace:overwrite(output)
   local written = output.tensor
   for _, value in ipairs(self.views[torch.pointer(written:storage())]) do
      local tensor = value.tensor
      if tensor:isSetTo(written) then
         value.name, value.overwrittenBy = output.name, nil
      elseif isReshaped(tensor, written) then
         value.name = self:reshape(output, self:sizes(self:sized(value.name, value:sizes())))
      elseif overlap(tensor, written) then
         value.overwrittenBy = self.place
      end
   end
end

local function samplesOf(input)
   return Trace.map(input, function(value) return value.tensor.new():set(value.tensor) end)
end

local function equivalentOf(module, input)
   local equivalent = equivalents[objects.className(module)]
   local known = input.tensor and {rank = input.rank, sizes = input:sizes()} or {}
   local successor = equivalent and equivalent(module, known)
   if successor then successor:evaluate() end
   return successor
end

local function sizeText(output)
   if getmetatable(output) == Value then output = output.tensor end
   if torch.isTensor(output) then return objects.sizeText(output) end
   if type(output) ~= 'table' then return tostring(output) end
   local parts = {}
   for i, item in ipairs(output) do parts[i] = sizeText(item) end
   return '{' .. table.concat(parts, ', ') .. '}'
end

function Trace:noteSize(module, output)
   self.outputSizes[module] = self.outputSizes[module] or {}
   table.insert(self.outputSizes[module], sizeText(output))
end

-- Without a rule there is no graph, but there still are sizes to show.
function Trace:runOnly(module, input)
   local output = module:forward(samplesOf(input))
   for i, entry in ipairs(structure.list(module)) do
      if i > 1 then self:noteSize(entry.module, entry.module.output) end
   end
   return Trace.map(output, function(tensor)
      return self:value('', type(tensor) == 'number' and torch.Tensor{tensor} or tensor)
   end)
end

function Trace:dispatch(module, input)
   local layer, composite = rules.find(module)
   local equivalent = not composite and equivalentOf(module, input)
   if composite then return composite(self, module, input) end
   if not layer and equivalent then return self:apply(equivalent, input) end
   if not layer then rules.refuse(rules.reasonAgainst(module)) end

   local sample = (equivalent or module):forward(samplesOf(input))
   local output = self:value(layer(self, module, input, sample), sample)
   if module.inplace then self:overwrite(output) end
   return output
end

--- Gives the module's output. The module may be one that a rule has made for the purpose. A `composite` rule takes
-- the place of its class's.
function Trace:apply(module, input, composite)
   local outerScope, outerPlace, name = self.scope, self.place, self.names[module]
   if name then self.scope, self.place = name, structure.describe(module, name) end
   self.inputSizes[module] = self.inputSizes[module] or input.tensor and input:sizes()
   local done, result = pcall(composite or self.dispatch, self, module, input)
   if not done and type(result) == 'table' and result.refusal and name then
      table.insert(self.refusals, ('%s: %s'):format(self.place, result.refusal))
      done, result = pcall(self.runOnly, self, module, input)
   end
   if not done and type(result) ~= 'table' and name then
      local cause = errors.withoutTraceback(result)
      result = {failure = ('%s, given %s: %s'):format(self.place, sizeText(input), cause)}
   end
   if not done then error(result, 0) end
   self.scope, self.place = outerScope, outerPlace
   self:noteSize(module, result)
   return result
end

local function numbered(stem, i, count)
   return count == 1 and stem or stem .. i
end

local function run(self, network, sizes)
   local count = #Trace.flatten(sizes)
   local input = Trace.map(sizes, function(size)
      local name = self:unique(numbered('input', #self.inputs + 1, count))
      table.insert(self.inputs, {name = name, sizes = size:totable(), element = Graph.FLOAT})
      return self:value(name, torch.Tensor(size):fill(1)) -- 1 is also a valid index
   end)
   local results, names = Trace.flatten(self:apply(network, input)), {}
   for i, value in ipairs(results) do
      if value.overwrittenBy then
         table.insert(self.refusals, value.overwrittenBy .. ': it overwrites part of an output')
      end
      self:op('Identity', {value.name})
      names[i] = self:unique(numbered('output', i, #results))
      self.nodes[#self.nodes].outputs[1] = names[i]
      self.outputs[i] = {name = names[i], sizes = value.tensor:size():totable(), element = Graph.FLOAT}
   end
   self:prune(names)
end

--- `sizes` is a LongStorage, or nested tables of them. The trace is a graph with `inputs`, `outputs`, the `outputSizes`
-- of each module's runs and the `inputSizes` of its first, the `refusals` that make the graph useless, and the
-- `failure` if the network did not run.
-- If it `isPortable`, it keeps to the operators that OpenCV 4 runs, and need serve only these sizes.
function Trace.run(network, sizes, isPortable)
   local self = setmetatable(Graph.new(), Trace)
   self.isPortable = isPortable
   self.names, self.views, self.inputs, self.outputs, self.outputSizes, self.refusals = {}, {}, {}, {}, {}, {}
   self.inputSizes = {}
   self.kept = {} -- by module, what its rule keeps for a later call or for another module
   for _, entry in ipairs(structure.list(network)) do
      self.names[entry.module] = entry.name
      entry.module:evaluate()
   end
   local done, problem = pcall(plain.withFloats, run, self, network, sizes)
   if not done then self.failure = type(problem) == 'table' and problem.failure or tostring(problem) end
   self.views, self.kept = nil, nil
   return self
end

return Trace
