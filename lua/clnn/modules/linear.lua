-- Stock nn.Linear adds its bias as a product with a vector of ones. One call each way is quicker, and needs no buffer.

local override = require 'clnn.override'

local THNN, Linear = torch.ClTensor.THNN, torch.getmetatable 'nn.Linear'

-- Subclasses may count on the buffer.
local function applies(module, input)
   return getmetatable(module) == Linear and override.isCl(input)
end

override.methods('nn.Linear', {
   updateOutput = function(self, input)
      THNN.Linear_updateOutput(input, self.output, self.weight, self.bias)
      return self.output
   end,
   updateGradInput = function(self, input, gradOutput)
      THNN.Linear_updateGradInput(input, gradOutput, self.gradInput or nil, self.weight)
      return self.gradInput
   end,
   accGradParameters = function(self, input, gradOutput, scale)
      THNN.Linear_accGradParameters(input, gradOutput, nil, nil, self.bias, self.gradWeight, self.gradBias, nil,
         scale or 1)
   end,
}, applies)
