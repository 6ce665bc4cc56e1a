-- The cosine of the angle between two vectors, or between the rows of two matrices.

local cosine = require 'nn.support.cosine'

local CosineDistance = torch.class('nn.CosineDistance', 'nn.Module')
CosineDistance.__init = nn.DotProduct.__init

function CosineDistance:updateOutput(input)
   return cosine.values(self.output, input)
end

function CosineDistance:updateGradInput(input, gradOutput)
   return cosine.gradients(self.gradInput, input, gradOutput)
end
