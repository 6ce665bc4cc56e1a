-- The hinge loss of several classes among many.

local kernel = require 'nn.support.kernel'

local MultiLabelMarginCriterion, parent = torch.class('nn.MultiLabelMarginCriterion', 'nn.Criterion')

kernel.criterion(MultiLabelMarginCriterion, 'MultiLabelMarginCriterion', function(self)
   return self.isTarget, self.sizeAverage
end)

function MultiLabelMarginCriterion:__init()
   parent.__init(self)
   self.sizeAverage, self.isTarget = true, torch.Tensor()
end
