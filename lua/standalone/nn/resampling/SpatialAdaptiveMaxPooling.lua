-- A max pooling to a fixed size.

local SpatialAdaptiveMaxPooling, parent = torch.class('nn.SpatialAdaptiveMaxPooling', 'nn.Module')
require('nn.support.pooling').maximum(SpatialAdaptiveMaxPooling, 'SpatialAdaptiveMaxPooling', 'W H')

function SpatialAdaptiveMaxPooling:__init(width, height)
   parent.__init(self)
   self.W, self.H = width, height
end

function SpatialAdaptiveMaxPooling:updateGradInput(input, gradOutput)
   input.THNN.SpatialAdaptiveMaxPooling_updateGradInput(input, gradOutput, self.gradInput,
      self.indices)
   return self.gradInput
end
