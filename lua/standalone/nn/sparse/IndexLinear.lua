-- A linear layer over keys and values, with a row of weights for each key. The input is {keys, values} as two vectors
-- for one sample, or as two lists of vectors for a batch; or {keys, values, sizes} with the samples end to end.
-- Gradients are kept in `running`, as a row for each entry of each backward pass, until updateParameters applies them.

local common = require 'nn.support.common'

local IndexLinear, parent = torch.class('nn.IndexLinear', 'nn.Module')
common.scratch(IndexLinear, 'keys', 'values', 'sizes', 'cumSumSizes')

-- With normalisation, this many columns of statistics come before the weights.
local STATISTICS = 4

local function dropGradients(self)
   self.running = self.running or {}
   self.running.counter, self.running.keys, self.running.gradWeight, self.running.cumSumSizes = 1, {}, {}, {}
   return self
end

function IndexLinear:__init(inputSize, outputSize, doGradInput, keysOffset, weight, bias, normalize)
   parent.__init(self)
   self.doGradInput, self.offset = doGradInput or false, (keysOffset or 0) - 1
   self.normalize = normalize and STATISTICS or 0
   self.inputSize, self.outputSize = weight and weight:size(1) or inputSize, bias and bias:size(1) or outputSize
   self.weight = weight or torch.zeros(self.inputSize, self.outputSize + self.normalize)
   self.bias = bias or torch.zeros(self.outputSize)
   self.gradBias, self.normalizedValues, self.weightDecay = self.bias:clone():zero(), torch.Tensor(), 0
   -- Unused here, but Torch7 expects them in a checkpoint.
   self.gradWeight, self.gradWeightBuffer, self.valuesBuffer = torch.Tensor(), torch.Tensor(), torch.Tensor()
   self.sizesCache, self.cumSumSizesCache = {}, {}
   dropGradients(self)
end

function IndexLinear:reset(stdv)
   common.resetUniform(self, self.weight:size(2), stdv).bias:mul(1e-6)
   if self.normalize > 0 then self.weight:narrow(2, 1, self.normalize):zero() end
end

function IndexLinear:parameters()
   return {self.weight, self.bias}, {self.running, self.gradBias}
end

-- Lays the samples end to end, in `keys`, `values` and `cumSumSizes`.
function IndexLinear:flattenInputs(input)
   local keys, values, sizes = input[1], input[2], input[3]
   if type(sizes) == 'number' then sizes = nil end -- The length of a single sample.
   self.isFlat, self.noBatch = sizes ~= nil, not sizes and torch.isTensor(keys)
   if torch.isTensor(keys) then keys, values = {keys}, {values} end
   local lengths = {}
   for i, sample in ipairs(keys) do
      if sample:dim() ~= 1 or not sample:isSize(values[i]:size()) then
         common.fail(self, 'expected keys and values as vectors of one size, got %s and %s', common.sizeText(sample),
            common.sizeText(values[i]))
      end
      lengths[i] = sample:size(1)
   end
   local allValues = torch.cat(values, 1)
   self.keys, self.values = torch.cat(keys, 1), self.weight.new(allValues:size()):copy(allValues)
   self.sizes = sizes or torch.LongTensor(lengths)
   self.cumSumSizes = self.sizes:cumsum()
end

function IndexLinear:updateOutput(input)
   self:flattenInputs(input)
   self.weight.THNN.IndexLinear_updateOutput(self.keys, self.offset, self.values, self.sizes, self.cumSumSizes,
      self.output, self.weight, self.bias, self.normalizedValues, self.train or false)
   return self.noBatch and self.output:resize(self.outputSize) or self.output
end

-- It lists every key, in the form of the input.
function IndexLinear:updateGradInput(_, gradOutput)
   if not (self.doGradInput and self.gradInput) then return self.gradInput end
   if self.normalize > 0 then common.fail(self, 'has no gradInput when it normalises') end
   local values = torch.mm(common.rows(gradOutput), self.weight:t())
   local keys = common.repeated(self.keys.new():range(1, self.inputSize), 1, values:size()):contiguous()
   local function inForm(rows)
      if self.isFlat then return rows end
      local list = {}
      for i = 1, rows:size(1) do list[i] = rows[i] end
      return self.noBatch and list[1] or list
   end
   self.gradInput = {inForm(keys), inForm(values)}
   return self.gradInput
end

local function batch(self, ...)
   return self.keys, self.offset, self.normalize > 0 and self.normalizedValues or self.values, self.sizes,
      self.cumSumSizes, ...
end

function IndexLinear:accGradParameters(_, gradOutput, scale)
   local rows, running = self.weight.new(), self.running
   self.weight.THNN.IndexLinear_accGradParameters(batch(self, gradOutput, rows, self.gradBias, self.weight, self.bias,
      nil, self.weightDecay, scale or 1))
   local at = running.counter
   running.keys[at], running.gradWeight[at], running.cumSumSizes[at] = self.keys, rows, self.cumSumSizes
   running.counter = at + 1
end

function IndexLinear:accUpdateGradParameters(_, gradOutput, rate)
   self.weight.THNN.IndexLinear_accUpdateGradParameters(batch(self, gradOutput, self.weight, self.bias,
      self.weightDecay, rate))
end

function IndexLinear:updateParameters(rate)
   local running = self.running
   if running.counter == 1 then return end
   local function joined(list) return torch.cat({unpack(list, 1, running.counter - 1)}, 1) end
   self.weight.THNN.IndexLinear_updateParameters(joined(running.gradWeight), self.gradBias, self.weight, self.bias,
      joined(running.keys), nil, self.offset, self.weightDecay, rate)
   dropGradients(self)
end

function IndexLinear:zeroGradParameters()
   dropGradients(self).gradBias:zero()
end

-- The keys must stay integers, so gradients that have not been applied go.
for _, method in ipairs{'type', 'clearState'} do
   local inherited = IndexLinear[method]
   IndexLinear[method] = function(self, ...)
      if method == 'clearState' or ... then dropGradients(self) end
      return inherited(self, ...)
   end
end
