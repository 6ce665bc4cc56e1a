-- {{a, b}, {c, d}, {e, f}} becomes {{a, c, e}, {b, d, f}}.
local ZipTable = require('nn.support.tableInput')('nn.ZipTable')

local function transpose(rows)
   local columns = {}
   for i, row in ipairs(rows) do
      for j, item in ipairs(row) do
         columns[j] = columns[j] or {}
         columns[j][i] = item
      end
   end
   return columns
end

function ZipTable:updateOutput(input)
   self.output = transpose(input)
   return self.output
end

function ZipTable:updateGradInput(_, gradOutput)
   self.gradInput = transpose(gradOutput)
   return self.gradInput
end
