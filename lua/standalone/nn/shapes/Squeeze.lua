-- Drops dimensions of size 1.

local common = require 'clcore.nn.common'

local Squeeze, parent = torch.class('nn.Squeeze', 'nn.Module')
Squeeze.setNumInputDims = common.setNumInputDims
Squeeze.updateGradInput = nn.View.updateGradInput

function Squeeze:__init(dim, numInputDims)
   parent.__init(self)
   self.dim, self.numInputDims = dim, numInputDims
end

function Squeeze:updateOutput(input)
   local batchDims = self.numInputDims and input:dim() > tonumber(self.numInputDims) and 1 or 0
   for dim = input:dim(), batchDims + 1, -1 do
      local chosen = not self.dim or dim == self.dim + batchDims
      if chosen and input:size(dim) == 1 and input:dim() > 1 then input = input:select(dim, 1) end
   end
   return self.output:set(input)
end
