-- {tensor, mask} gives a vector of the elements that the mask selects.

local common = require 'nn.support.common'

local MaskedSelect, parent = torch.class('nn.MaskedSelect', 'nn.Module')

-- Unused here, but Torch7 expects them in a checkpoint, and in these types.
local function addBuffers(self)
   self._maskIndices, self._maskIndexBuffer = torch.LongTensor(), torch.LongTensor()
   self._maskIndexBufferCPU, self._gradMask = torch.FloatTensor(), torch.ByteTensor()
   self._gradBuffer, self.gradInput = self.output.new(), self.output.new()
   return self
end

function MaskedSelect:__init()
   parent.__init(self)
   addBuffers(self)
end

function MaskedSelect:updateOutput(input)
   return self.output:maskedSelect(input[1], input[2])
end

function MaskedSelect:updateGradInput(input, gradOutput)
   local gradients = type(self.gradInput) == 'table' and self.gradInput or {}
   local gradient = common.slot(gradients, 1, input[1]):resizeAs(input[1]):zero()
   if gradOutput:dim() > 0 then gradient:maskedCopy(input[2], gradOutput) end
   self.gradInput = {gradient, common.zeros(gradients[2], input[2])}
   return self.gradInput
end

function MaskedSelect:type(typeName, converted)
   if not typeName then return self._type end
   return addBuffers(parent.type(self, typeName, converted))
end
