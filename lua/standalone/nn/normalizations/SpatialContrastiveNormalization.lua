-- The subtractive normalisation, and then the divisive one.

local neighbourhood = require 'nn.support.neighbourhood'

local SpatialContrastiveNormalization = torch.class('nn.SpatialContrastiveNormalization', 'nn.Module')

function SpatialContrastiveNormalization:__init(nInputPlane, kernel, threshold, thresval)
   neighbourhood.initialize(self, nInputPlane, kernel)
   local subtractive = nn.SpatialSubtractiveNormalization(self.nInputPlane, self.kernel)
   local divisive = nn.SpatialDivisiveNormalization(self.nInputPlane, self.kernel, threshold, thresval)
   self.threshold, self.thresval = divisive.threshold, divisive.thresval
   self.normalizer = nn.Sequential():add(subtractive):add(divisive)
end

function SpatialContrastiveNormalization:updateOutput(input)
   self.output = self.normalizer:updateOutput(input)
   return self.output
end

function SpatialContrastiveNormalization:updateGradInput(input, gradOutput)
   self.gradInput = self.normalizer:updateGradInput(input, gradOutput)
   return self.gradInput
end

function SpatialContrastiveNormalization:clearState()
   self.normalizer:clearState()
   return nn.Module.clearState(self)
end
