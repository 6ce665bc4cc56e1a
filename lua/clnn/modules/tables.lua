-- Stock nn copies one operand and then works in place. Fusion hides that from the device, but a recurrent cell is bound
-- by the number of calls, so the usual case of two inputs takes one call a result.

local override = require 'clnn.override'

local function isPair(self, input)
   return type(input) == 'table' and input[2] and not input[3] and not self.inplace and override.isCl(input)
end

override.methods('nn.CAddTable', {
   updateOutput = function(self, input) return self.output:add(input[1], input[2]) end,
}, isPair)

override.methods('nn.CMulTable', {
   updateOutput = function(self, input) return self.output:cmul(input[1], input[2]) end,
   updateGradInput = function(self, input, gradOutput)
      local gradInput = self.gradInput
      for i = 1, 2 do
         gradInput[i] = (gradInput[i] or input[i].new()):cmul(gradOutput, input[3 - i]):resizeAs(input[i])
      end
      for i = #gradInput, 3, -1 do gradInput[i] = nil end
      return gradInput
   end,
}, isPair)
