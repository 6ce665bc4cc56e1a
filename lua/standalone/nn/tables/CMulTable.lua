-- The element-wise product of a table of tensors.
-- ()

local common = require 'nn.support.common'

local CMulTable = require('nn.support.tableInput')('nn.CMulTable')

-- result = first * every one of `factors` but the one at `skipped`.
local function product(result, first, factors, skipped)
   for i = 1, #factors do
      if i ~= skipped then first = result:cmul(first, factors[i]) end
   end
   return #factors > 1 and result or result:resizeAs(first):copy(first)
end

function CMulTable:updateOutput(input)
   return product(self.output, input[1], input, 1)
end

function CMulTable:updateGradInput(input, gradOutput)
   for i = 1, #input do
      product(common.slot(self.gradInput, i, gradOutput), gradOutput, input, i):resizeAs(input[i])
   end
   return common.truncate(self.gradInput, #input)
end
