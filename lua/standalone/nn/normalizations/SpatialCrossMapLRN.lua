-- output = input / (k + alpha / size * the sum of squares over `size` neighbouring planes) ^ beta

local common = require 'nn.support.common'

local SpatialCrossMapLRN, parent = torch.class('nn.SpatialCrossMapLRN', 'nn.Module')
common.scratch(SpatialCrossMapLRN, 'scale', 'paddedRatio', 'accumRatio')

function SpatialCrossMapLRN:__init(size, alpha, beta, k)
   parent.__init(self)
   self.size, self.alpha, self.beta, self.k = size, alpha or 1e-4, beta or 0.75, k or 1
end

function SpatialCrossMapLRN:updateOutput(input)
   local scale = common.slot(self, 'scale', input)
   input.THNN.SpatialCrossMapLRN_updateOutput(input, self.output, scale, self.size, self.alpha, self.beta, self.k)
   return self.output
end

function SpatialCrossMapLRN:updateGradInput(input, gradOutput)
   input.THNN.SpatialCrossMapLRN_updateGradInput(input, gradOutput, self.gradInput, self.scale, self.output,
      self.size, self.alpha, self.beta, self.k)
   return self.gradInput
end
