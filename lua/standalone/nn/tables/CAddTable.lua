-- The element-wise sum of a table of tensors.
-- ([inplace])

local common = require 'nn.support.common'

local CAddTable = require('nn.support.tableInput')('nn.CAddTable', 'inplace')

function CAddTable:updateOutput(input)
   local output, next = self.output, 2
   if self.inplace then
      output:set(input[1])
   elseif #input == 1 then
      output:resizeAs(input[1]):copy(input[1])
   else
      output:add(input[1], input[2])
      next = 3
   end
   for i = next, #input do output:add(input[i]) end
   return output
end

function CAddTable:updateGradInput(input, gradOutput)
   for i = 1, #input do
      local gradient = common.slot(self.gradInput, i, gradOutput)
      if self.inplace then gradient:set(gradOutput) else gradient:resizeAs(input[i]):copy(gradOutput) end
   end
   return common.truncate(self.gradInput, #input)
end
