-- Stock nn calls the THNN operation only for CUDA tensors, and otherwise loops over the planes.

local override = require 'clnn.override'

local THNN = torch.ClTensor.THNN
local settings = require 'clnn.modules.fields' 'size alpha beta k'

override.methods('nn.SpatialCrossMapLRN', {
   updateOutput = function(self, input)
      local scale = override.buffer(self, 'scale', getmetatable(self.output))
      THNN.SpatialCrossMapLRN_updateOutput(input, self.output, scale, settings(self))
      return self.output
   end,
   updateGradInput = function(self, input, gradOutput)
      THNN.SpatialCrossMapLRN_updateGradInput(input, gradOutput, self.gradInput, self.scale, self.output,
         settings(self))
      return self.gradInput
   end,
})
