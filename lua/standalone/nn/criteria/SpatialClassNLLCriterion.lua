local kernel = require 'nn.support.kernel'
local optional = require('nn.THNN').optionalTensor

local SpatialClassNLLCriterion = torch.class('nn.SpatialClassNLLCriterion', 'nn.Criterion')

kernel.criterion(SpatialClassNLLCriterion, 'SpatialClassNLLCriterion', function(self)
   return self.sizeAverage, optional(self.weights), self.total_weight_tensor:cdata()
end, kernel.classTarget)

function SpatialClassNLLCriterion:__init(weights, sizeAverage)
   nn.ClassNLLCriterion.__init(self, weights, sizeAverage)
   self.ignoreIndex = nil
end

local scatter = SpatialClassNLLCriterion.updateGradInput
function SpatialClassNLLCriterion:updateGradInput(input, target)
   self.gradInput:resizeAs(input):zero()
   return scatter(self, input, target)
end
