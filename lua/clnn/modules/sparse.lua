-- Stock nn copies these layers' indices into LongTensors. Here they stay where they are.

local elements = require 'clcore.elements'
local override = require 'clnn.override'

local THNN, isCl = torch.ClTensor.THNN, override.isCl

-- The input may be a host tensor, so it is the weight that decides.
local function weightIsCl(module)
   return isCl(module.weight)
end

local function renorm(self, input)
   if self.maxNorm then THNN.LookupTable_renorm(input, self.weight, self.maxNorm, self.normType or 2) end
end

override.methods('nn.LookupTable', {
   renorm = renorm,
   updateOutput = function(self, input)
      renorm(self, input)
      THNN.LookupTable_updateOutput(input, self.output, self.weight)
      return self.output
   end,
   accGradParameters = function(self, input, gradOutput, scale)
      THNN.LookupTable_accGradParameters(input, gradOutput, self.gradWeight, nil, nil, nil, self.shouldScaleGradByFreq,
         self.paddingValue or 0, scale or 1)
   end,
}, weightIsCl)

-- A copy on the device of a tensor, or of a list of vectors end to end.
local function gathered(class, parts)
   local whole = torch.isTensor(parts) and parts or parts[1].new():cat(parts, 1)
   return class.new(whole:nElement()):copy(whole)
end

local stockIndexLinear
stockIndexLinear = override.methods('nn.IndexLinear', {
   -- The CPU needs these to be LongTensors, and makes them anew.
   type = function(self, name, ...)
      if name and not elements.isDeviceType(name) then
         self:clearState()
         self.running.cumSumSizes, self.running.counter = {}, 1
         self.cumSumSizes, self.sizesCache, self.cumSumSizesCache = nil, {}, {}
      end
      return stockIndexLinear.type(self, name, ...)
   end,
   longTensor = function(self, ...) return override.indexClass(self.weight).new(...) end,
   flattenInputs = function(self, input)
      local keys, values, sizes = self:reshapeInput(input)
      if not sizes then
         sizes = torch.LongTensor(#keys)
         for i, sample in ipairs(keys) do sizes[i] = sample:size(1) end
      end
      local Indices = override.indexClass(self.weight)
      self.keys, self.sizes = gathered(Indices, keys), gathered(Indices, sizes)
      self.values = gathered(getmetatable(self.weight), values)
      self.cumSumSizes = self.sizes:cumsum()
      local running = self.running
      running.keys[running.counter], running.cumSumSizes[running.counter] = self.keys, self.cumSumSizes
   end,
}, weightIsCl)

-- The stock method fails on every back end.
override.methods('nn.SparseLinear', {
   clearState = function(self)
      self.lastInput, self.formatted_input, self.sparseUpdate = nil, nil, 0
      return nn.Module.clearState(self)
   end,
}, weightIsCl)

-- Stock nn reads the partition back, to pick the biases.
override.methods('nn.PartialLinear', {
   updateOutput = function(self, input)
      local output = self.output:set(self.network:forward{input, self.partition})
      return self.bias and output:add(self.bias:index(2, self.partition):expandAs(output)) or output
   end,
   accGradParameters = function(self, input, gradOutput, scale)
      self.network:accGradParameters({input, self.partition}, gradOutput, scale)
      if self.bias then self.gradBias:indexAdd(2, self.partition, gradOutput:sum(1):mul(scale or 1)) end
   end,
})
