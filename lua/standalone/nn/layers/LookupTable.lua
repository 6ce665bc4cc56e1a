local common = require 'nn.support.common'

local LookupTable, parent = torch.class('nn.LookupTable', 'nn.Module')
LookupTable.__version = 4
common.scratch(LookupTable, '_input', '_count', '_sorted', '_indices', '_gradOutput')

function LookupTable:__init(nIndex, nOutput, paddingValue, maxNorm, normType)
   parent.__init(self)
   common.allocate(self, {nIndex, nOutput})
   self.paddingValue, self.maxNorm, self.normType = paddingValue or 0, maxNorm, normType
   self:reset()
end

function LookupTable:reset(stdv)
   self.weight:normal(0, stdv or 1)
end

LookupTable.accUpdateOnly = common.setter('gradWeight', nil)
LookupTable.scaleGradByFreq = common.setter('shouldScaleGradByFreq', true)

for method, field in pairs{setPadding = 'paddingValue', setMaxNorm = 'maxNorm', setNormType = 'normType'} do
   LookupTable[method] = function(self, value) return common.setter(field, value)(self) end
end

local function flatIndices(self, input)
   if input:dim() ~= 1 and input:dim() ~= 2 then
      common.fail(self, 'expected a vector or a matrix of indices, got %s', common.sizeText(input))
   end
   return common.indices(self, '_input', input, self.weight):contiguous():view(-1)
end

function LookupTable:renorm(input)
   if not self.maxNorm then return end
   -- The kernel may sort its indices in place.
   local rows = flatIndices(self, input):clone()
   self.weight.THNN.LookupTable_renorm(rows:cdata(), self.weight:cdata(), self.maxNorm, self.normType or 2)
end

function LookupTable:updateOutput(input)
   self:renorm(input)
   self.output:index(self.weight, 1, flatIndices(self, input))
   if input:dim() == 2 then self.output:resize(input:size(1), input:size(2), self.weight:size(2)) end
   return self.output
end

function LookupTable:updateGradInput(input)
   if torch.type(self.gradInput) ~= torch.type(input) then self.gradInput = input.new() end
   if not self.gradInput:isSameSizeAs(input) then self.gradInput:resizeAs(input):zero() end
   return self.gradInput
end

function LookupTable:accGradParameters(input, gradOutput, scale)
   local accumulate = self.gradWeight.THNN.LookupTable_accGradParameters
   local rows, gradient = flatIndices(self, input), gradOutput:contiguous()
   self._count = self._count or torch.IntTensor()
   accumulate(rows:cdata(), gradient:cdata(), self.gradWeight:cdata(), self._count:cdata(), nil, nil,
      self.shouldScaleGradByFreq or false, self.paddingValue or 0, scale or 1)
end
