-- Works out which layers of a definition compute the network's outputs, and what each takes and gives.
--
-- A value is what one of Caffe's blobs holds at some point: a layer that works in place gives a new one.

local fail = require('companions.loadcaffe.settings').fail
local setOf = require 'clcore.setOf'

local TAKES_PICTURES = setOf 'Convolution Deconvolution Pooling LRN CropCenter'
local CHANGES_RANK = setOf 'InnerProduct Flatten Reshape'
local HAS_EQUAL_RANKS = setOf 'Concat Eltwise Crop'
local HAS_WEIGHTS = setOf 'Convolution Deconvolution InnerProduct'

-- Forks and Python code add data layers under any name.
local function isSource(layer)
   return layer.type ~= 'Parameter' and #layer.bottoms == 0 and #layer.tops > 0
      and not TAKES_PICTURES[layer.type] and not CHANGES_RANK[layer.type]
end

local function isSoftmaxLoss(layer)
   return layer.type == 'SoftmaxWithLoss' or layer.type == 'SoftmaxLoss'
end

local function servesTraining(layer)
   if layer.type == 'Python' then return layer.message:one('loss_weight', 0) ~= 0 end
   return layer.type:find 'Loss$' or layer.type:find 'Accuracy$' or layer.type == 'Silence'
      or layer.type == 'HDF5Output'
end

-- The rank of a data layer's top, if the definition gives its shape.
local function declaredRank(layer, index)
   for _, field in ipairs{'input_param', 'dummy_data_param'} do
      local shapes = layer.message:part(field):parts 'shape'
      if #shapes > 0 then return #(shapes[index] or shapes[1]):all 'dim' end
   end
   return 0
end

local Flow = {}
Flow.__index = Flow

function Flow:addInput(name, rank)
   local value = {isInput = true, rank = rank > 0 and rank or nil}
   table.insert(self.inputs, value)
   self.named[name] = value
end

function Flow:addSource(layer)
   for index, name in ipairs(layer.tops) do self:addInput(name, declaredRank(layer, index)) end
end

function Flow:addNode(layer, inputs)
   local node = {layer = layer, inputs = inputs, outputs = {}}
   local isLearned = HAS_WEIGHTS[layer.type]
   for _, value in ipairs(inputs) do
      value.isRead = true
      isLearned = isLearned or value.isLearned
   end
   for index, name in ipairs(layer.tops) do
      node.outputs[index] = {isLearned = isLearned}
      self.named[name] = node.outputs[index]
   end
   table.insert(self.nodes, node)
end

function Flow:addLayer(layer)
   if isSource(layer) then return self:addSource(layer) end
   if servesTraining(layer) then
      -- Its other bottoms are labels, or were made of them.
      for index, name in ipairs(layer.bottoms) do
         local value = self.named[name] or {}
         value.isRead, value.isScored = true, value.isScored or index == 1 or value.isLearned
      end
      for _, name in ipairs(layer.tops) do self.named[name] = {isScore = true} end
      if isSoftmaxLoss(layer) then table.insert(self.losses, {layer = layer, scores = self.named[layer.bottoms[1]]}) end
      return
   end
   local inputs = {}
   for index, name in ipairs(layer.bottoms) do
      inputs[index] = self.named[name]
         or fail("the %s layer '%s': no layer before it gives '%s'", layer.type, layer.name, name)
      if inputs[index].isScore then
         for _, top in ipairs(layer.tops) do self.named[top] = inputs[index] end
         return
      end
   end
   if layer.type == 'Split' and #inputs == 1 then
      for _, name in ipairs(layer.tops) do self.named[name] = inputs[1] end
      return
   end
   self:addNode(layer, inputs)
end

-- A softmax loss becomes a softmax, unless the network has one of the same scores already.
function Flow:addSoftmaxes()
   local hasSoftmax = {}
   for _, node in ipairs(self.nodes) do
      if node.layer.type == 'Softmax' and node.inputs[1] then hasSoftmax[node.inputs[1]] = true end
   end
   for _, loss in ipairs(self.losses) do
      local layer, scores = loss.layer, loss.scores
      if scores and not hasSoftmax[scores] then
         hasSoftmax[scores] = true
         local bottoms, tops = {layer.bottoms[1]}, {layer.name}
         self:addNode({name = layer.name, type = 'Softmax', bottoms = bottoms, tops = tops, message = layer.message},
            {scores})
      end
   end
end

-- Drops the layers that only prepare labels, and marks the values from which pictures are computed.
function Flow:walkBack()
   local needed = {}
   for index = #self.nodes, 1, -1 do
      local node = self.nodes[index]
      local kind, isNeeded, givesPictures = node.layer.type, #node.outputs == 0, false
      for _, value in ipairs(node.outputs) do
         isNeeded = isNeeded or value.isNeeded or value.isScored or not value.isRead
         givesPictures = givesPictures or value.isPicture
      end
      if isNeeded then
         needed[#needed + 1] = node
         local takesPictures = TAKES_PICTURES[kind] or givesPictures and not CHANGES_RANK[kind]
         for position, value in ipairs(node.inputs) do
            value.isNeeded = true
            value.isPicture = value.isPicture or takesPictures and (position == 1 or HAS_EQUAL_RANKS[kind])
         end
      end
   end
   self.nodes = {}
   for index = #needed, 1, -1 do table.insert(self.nodes, needed[index]) end
end

--- Gives the inputs, which are values, and the nodes: each is a `layer` with its `inputs` and `outputs`. An input has a
--- `rank` if the definition gives or implies one.
return function(definition)
   local flow = setmetatable({inputs = {}, nodes = {}, losses = {}, named = {}}, Flow)
   -- A definition may have its data and its loss for training alone. Whatever it has for testing takes their place.
   for _, layer in ipairs(definition.otherLayers) do
      if isSource(layer) then flow:addSource(layer) end
   end
   for _, input in ipairs(definition.inputs) do flow:addInput(input.name, #input.shape) end
   for _, layer in ipairs(definition.layers) do flow:addLayer(layer) end
   for _, layer in ipairs(definition.otherLayers) do
      if isSoftmaxLoss(layer) then table.insert(flow.losses, {layer = layer, scores = flow.named[layer.bottoms[1]]}) end
   end
   flow:addSoftmaxes()
   flow:walkBack()

   for _, value in ipairs(flow.inputs) do value.rank = value.rank or value.isPicture and 4 or nil end
   return flow.inputs, flow.nodes
end
