local kernel = require 'nn.support.kernel'
local optional = require('nn.THNN').optionalTensor

local ClassNLLCriterion, parent = torch.class('nn.ClassNLLCriterion', 'nn.Criterion')

kernel.criterion(ClassNLLCriterion, 'ClassNLLCriterion', function(self)
   return self.sizeAverage, optional(self.weights), self.total_weight_tensor:cdata(), self.ignoreIndex or -100
end, kernel.classTarget)

function ClassNLLCriterion:__init(weights, sizeAverage, ignoreIndex)
   parent.__init(self)
   assert(not weights or weights:dim() == 1, 'nn.ClassNLLCriterion: the weights must be a vector')
   self.weights, self.sizeAverage, self.ignoreIndex = weights, sizeAverage ~= false, ignoreIndex or -100
   self.output_tensor, self.total_weight_tensor, self.target = torch.Tensor{0}, torch.Tensor{1}, torch.LongTensor{0}
end

-- The kernel writes only the targets' entries.
local scatter = ClassNLLCriterion.updateGradInput
function ClassNLLCriterion:updateGradInput(input, target)
   self.gradInput:resizeAs(input):zero()
   return scatter(self, input, target)
end
