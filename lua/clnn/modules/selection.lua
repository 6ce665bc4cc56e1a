-- Modules that keep indices or masks. Stock nn makes those host tensors for anything but CUDA.

local elements = require 'clcore.elements'
local override = require 'clnn.override'

-- The stock code uses a buffer that is already there.
for name, field in pairs{Max = '_indices', Min = '_indices', Normalize = '_indices', Kmeans = '_minIndx'} do
   local stock
   stock = override.methods('nn.' .. name, {
      updateOutput = function(self, input)
         override.indexBuffer(self, field)
         return stock.updateOutput(self, input)
      end,
   })
end

for name, extreme in pairs{
   CMaxTable = {winners = 'maxIdx', beats = 'gt', keep = 'cmax'},
   CMinTable = {winners = 'minIdx', beats = 'lt', keep = 'cmin'},
} do
   override.methods('nn.' .. name, {
      updateOutput = function(self, input)
         local output, mask = self.output:resizeAs(input[1]):copy(input[1]), self.mask
         local winners = self[extreme.winners]:resizeAs(output):fill(1)
         for i = 2, #input do
            winners:maskedFill(mask[extreme.beats](mask, input[i], output), i)
            output[extreme.keep](output, input[i])
         end
         return output
      end,
      updateGradInput = function(self, input, gradOutput)
         local gradInput = {}
         for i, operand in ipairs(input) do
            local lost = self.mask:ne(self[extreme.winners], i)
            gradInput[i] = (self.gradInput[i] or operand.new()):resizeAs(operand):copy(gradOutput):maskedFill(lost, 0)
         end
         self.gradInput = gradInput
         return gradInput
      end,
   })
end

override.methods('nn.MaskedSelect', {
   updateGradInput = function(self, input, gradOutput)
      local gradient = self._gradBuffer:resizeAs(input[1]):zero()
      if gradOutput:dim() > 0 then gradient:maskedCopy(input[2], gradOutput) end
      self.gradInput = {gradient, self._gradMask:resize(input[2]:size()):zero()}
      return self.gradInput
   end,
})

-- The stock method fails once a backward pass has made gradInput a table.
local stockSelect
stockSelect = override.methods('nn.MaskedSelect', {
   type = function(self, name, ...)
      if name and type(self.gradInput) == 'table' then self.gradInput = self._gradBuffer.new() end
      return stockSelect.type(self, name, ...)
   end,
}, function(module, name) return elements.isDeviceType(name) or override.isCl(module.output) end)

-- Its first pass makes the mask along with the other buffers, unless those exist.
local stockCosine
stockCosine = override.methods('nn.CosineEmbeddingCriterion', {
   updateOutput = function(self, input, target)
      local class = getmetatable(input[1])
      for field in ('buffer w w1 w22 w32 _outputs _idx'):gmatch '%S+' do override.buffer(self, field, class) end
      return stockCosine.updateOutput(self, input, target)
   end,
})
