-- Defines the element-wise maximum or minimum of a table, for `extreme` 'max' or 'min'. `beats` names the comparison by
-- which a tensor takes an element from those before it.
local common = require 'nn.support.common'

return function(name, extreme, beats)
   local class, winners, keep = torch.class(name, 'nn.Module'), extreme .. 'Idx', 'c' .. extreme

   function class:__init()
      nn.Module.__init(self)
      self.gradInput, self[winners] = {}, torch.Tensor()
      -- Unused here, but Torch7 expects them in a checkpoint.
      self.mask, self.gradMaxVals, self[extreme .. 'Vals'] = torch.Tensor(), torch.Tensor(), torch.Tensor()
   end

   function class:updateOutput(input)
      local output = self.output:resizeAs(input[1]):copy(input[1])
      self[winners]:resizeAs(output):fill(1)
      for i = 2, #input do
         self[winners]:maskedFill(torch[beats](input[i], output), i)
         output[keep](output, input[i])
      end
      return output
   end

   function class:updateGradInput(input, gradOutput)
      for i, operand in ipairs(input) do
         common.slot(self.gradInput, i, operand):resizeAs(operand):copy(gradOutput):maskedFill(self[winners]:ne(i), 0)
      end
      return common.truncate(self.gradInput, #input)
   end
end
