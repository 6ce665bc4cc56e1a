-- Builds a network from a definition and its weights: a Sequential if each layer feeds the next, else a gModule.

local layers = require 'companions.loadcaffe.layers'
local fail = require('companions.loadcaffe.settings').fail

local function isSource(layer)
   return layer.type == 'Input' or layer.type:find 'Data$'
end

-- Layers that serve only training.
local function isLeftOut(layer)
   return layer.type:find 'Loss$' or layer.type == 'Accuracy' or layer.type == 'Silence' or layer.type == 'HDF5Output'
end

local function checkTypes(definition)
   local unknown = {}
   for _, layer in ipairs(definition.layers) do
      if not (isSource(layer) or isLeftOut(layer) or layer.type == 'Split' or layers[layer.type]) then
         unknown[#unknown + 1] = ("the layer '%s' has the unknown type %s"):format(layer.name, layer.type)
      end
   end
   if #unknown > 0 then fail('%s', table.concat(unknown, '; ', 1, math.min(#unknown, 5))) end
end

-- A value is what one of Caffe's blobs holds at some point. A step is a module with the values it takes and gives.
local Plan = {}
Plan.__index = Plan

function Plan:newValue(rank, isInput)
   local value = {rank = rank, uses = 0, isInput = isInput}
   self.values[#self.values + 1] = value
   return value
end

function Plan:addInput(name, shape)
   self.named[name] = self:newValue(#shape > 0 and #shape or 4, true)
end

function Plan:addStep(module, name, inputs, count, rank)
   local step = {module = module, inputs = inputs, outputs = {}}
   module.name = name
   for _, value in ipairs(inputs) do value.uses = value.uses + 1 end
   for i = 1, count do step.outputs[i] = self:newValue(rank) end
   self.steps[#self.steps + 1] = step
   return step.outputs
end

-- Gives a layer the functions through which its builder reads the weights.
local function connectWeights(layer, weights, report)
   local function find(index)
      return (weights.blobsOf[layer.name] or {})[index] or fail('<%s> has no blob %d for it', weights.file, index)
   end
   function layer.blobSize(index) return find(index).count end
   function layer.blob(index, count)
      local blob = find(index)
      if blob.count ~= (count or blob.count) or blob.count == 0 then
         fail('its blob %d in <%s> has %d numbers, which does not fit its definition', index, weights.file, blob.count)
      end
      return weights:read(blob):type(torch.getdefaulttensortype())
   end
   function layer.report(weight) report(('%s: %s'):format(layer.name, table.concat(weight:size():totable(), ' '))) end
end

function Plan:addLayer(layer)
   if isSource(layer) then
      local shapes = layer.message:part('input_param'):parts 'shape'
      for i, name in ipairs(layer.tops) do
         self:addInput(name, #shapes > 0 and (shapes[i] or shapes[1]):all 'dim' or {})
      end
      return
   end
   local inputs = {}
   for i, name in ipairs(layer.bottoms) do
      inputs[i] = self.named[name] or fail("no layer before it gives '%s'", name)
   end
   if #inputs == 0 or #layer.tops == 0 then fail 'it needs a bottom and a top' end
   if layer.type == 'Split' then
      for _, name in ipairs(layer.tops) do self.named[name] = inputs[1] end
      return
   end

   layer.backend, layer.rank = self.backend, inputs[1].rank
   -- A Split makes several names of one value, and an input is the caller's.
   layer.mayOverwrite = layer.tops[1] == layer.bottoms[1] and not inputs[1].isInput and inputs[1].uses == 0
      and not self.hasBranches
   connectWeights(layer, self.weights, self.report)
   local module, rank, flatten = layers[layer.type](layer)
   if flatten then inputs = self:addStep(flatten, 'torch_view', inputs, 1, 2) end
   for i, value in ipairs(self:addStep(module, layer.name, inputs, #layer.tops, rank or layer.rank)) do
      self.named[layer.tops[i]] = value
   end
end

function Plan:isChain()
   for i, step in ipairs(self.steps) do
      local follows = i == 1 or step.inputs[1] == self.steps[i - 1].outputs[1]
      if #step.inputs > 1 or #step.outputs > 1 or not follows then return false end
   end
   return true
end

function Plan:sequential()
   local net = nn.Sequential()
   for _, step in ipairs(self.steps) do net:add(step.module) end
   return net
end

-- The inputs and the outputs are in the order in which the definition first has them.
function Plan:graph()
   require 'nngraph'
   local inputs, outputs = {}, {}
   for _, value in ipairs(self.values) do
      if value.isInput and value.uses > 0 then
         value.node = nn.Identity()()
         inputs[#inputs + 1] = value.node
      end
   end
   for _, step in ipairs(self.steps) do
      local sources = {}
      for i, value in ipairs(step.inputs) do sources[i] = value.node end
      local node = step.module(#sources == 1 and sources[1] or sources):annotate{name = step.module.name}
      local nodes = #step.outputs == 1 and {node} or {node:split(#step.outputs)}
      for i, value in ipairs(step.outputs) do
         value.node = nodes[i]
         if value.uses == 0 then outputs[#outputs + 1] = value.node end
      end
   end
   return nn.gModule(inputs, outputs)
end

--- The modules are of the default tensor type. `report` is given a line for each layer with weights.
return function(definition, weights, backend, report)
   checkTypes(definition)
   local plan = setmetatable({weights = weights, backend = backend, values = {}, named = {}, steps = {}}, Plan)
   plan.report = report
   for _, input in ipairs(definition.inputs) do plan:addInput(input.name, input.shape) end
   for _, layer in ipairs(definition.layers) do
      plan.hasBranches = plan.hasBranches or layer.type == 'Split' or #layer.tops > 1 and not isSource(layer)
      if not isLeftOut(layer) then
         local done, problem = pcall(plan.addLayer, plan, layer)
         if not done then fail("the %s layer '%s': %s", layer.type, layer.name, problem) end
      end
   end
   if #plan.steps == 0 then fail 'it has no layer that computes anything' end
   return plan:isChain() and plan:sequential() or plan:graph()
end
