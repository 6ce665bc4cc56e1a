-- Joins a table of tensors along a dimension.

local common = require 'clcore.nn.common'
local join = require 'nn.support.join'

local JoinTable, parent = torch.class('nn.JoinTable', 'nn.Module')

function JoinTable:__init(dimension, nInputDims)
   parent.__init(self)
   self.dimension, self.nInputDims = dimension, nInputDims
   self.size, self.gradInput = torch.LongStorage(), {}
end

function JoinTable:updateOutput(input)
   common.count(self, input)
   return join(self, input, common.dimension(input[1], self.dimension, self.nInputDims))
end

function JoinTable:updateGradInput(input, gradOutput)
   local dim, offset = common.dimension(input[1], self.dimension, self.nInputDims), 1
   for i, part in ipairs(input) do
      common.slot(self.gradInput, i, part):resizeAs(part):copy(gradOutput:narrow(dim, offset, part:size(dim)))
      offset = offset + part:size(dim)
   end
   return common.truncate(self.gradInput, #input)
end
