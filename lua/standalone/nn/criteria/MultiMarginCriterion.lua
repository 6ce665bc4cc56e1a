-- The hinge loss of one class among many.

local kernel = require 'nn.support.kernel'

local MultiMarginCriterion, parent = torch.class('nn.MultiMarginCriterion', 'nn.Criterion')

kernel.criterion(MultiMarginCriterion, 'MultiMarginCriterion', function(self)
   return self.sizeAverage, self.p or 1, self.weights, self.margin or 1
end, kernel.classTarget)

function MultiMarginCriterion:__init(p, weights, margin)
   parent.__init(self)
   assert(p == nil or p == 1 or p == 2, 'nn.MultiMarginCriterion: p must be 1 or 2')
   self.p, self.weights, self.margin, self.sizeAverage = p or 1, weights, margin or 1, true
end
