-- Gives the row of `weight` for each number of its input, which is a vector or a matrix of any type.

local common = require 'nn.support.common'

local LookupTable, parent = torch.class('nn.LookupTable', 'nn.Module')
LookupTable.__version = 4
LookupTable.updateGradInput = common.noGradient
-- A checkpoint from Torch7 may hold these.
common.scratch(LookupTable, '_input', '_count', '_sorted', '_indices', '_gradOutput')

function LookupTable:__init(nIndex, nOutput, paddingValue, maxNorm, normType)
   parent.__init(self)
   common.allocate(self, {nIndex, nOutput})
   self:setPadding(paddingValue or 0):setMaxNorm(maxNorm):setNormType(normType):reset()
end

function LookupTable:reset(stdv)
   self.weight:normal(0, stdv or 1)
end

LookupTable.accUpdateOnly = common.setter('gradWeight', nil)
LookupTable.scaleGradByFreq = common.setter('shouldScaleGradByFreq', true)

for method, field in pairs{setPadding = 'paddingValue', setMaxNorm = 'maxNorm', setNormType = 'normType'} do
   LookupTable[method] = function(self, value) return common.setter(field, value)(self) end
end

-- Shortens those of the input's rows that are longer than maxNorm.
function LookupTable:renorm(input)
   local weight, limit = self.weight, self.maxNorm
   if limit then weight.THNN.LookupTable_renorm(input, weight, limit, self.normType or 2) end
end

function LookupTable:updateOutput(input)
   local weight = self.weight
   self:renorm(input)
   weight.THNN.LookupTable_updateOutput(input, self.output, weight)
   return self.output
end

function LookupTable:accGradParameters(input, gradOutput, scale)
   local sums = self.gradWeight
   sums.THNN.LookupTable_accGradParameters(input, gradOutput, sums, nil, nil, nil, self.shouldScaleGradByFreq,
      self.paddingValue or 0, scale or 1)
end
