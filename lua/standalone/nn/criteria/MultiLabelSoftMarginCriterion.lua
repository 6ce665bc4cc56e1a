-- The binary cross entropy of the input's sigmoid.
local MultiLabelSoftMarginCriterion = torch.class('nn.MultiLabelSoftMarginCriterion', 'nn.Criterion')

function MultiLabelSoftMarginCriterion:__init(weights, sizeAverage)
   nn.BCECriterion.__init(self, weights, sizeAverage)
   self.sigmoid = nn.Sigmoid()
end

function MultiLabelSoftMarginCriterion:updateOutput(input, target)
   return nn.BCECriterion.updateOutput(self, self.sigmoid:updateOutput(input), target)
end

function MultiLabelSoftMarginCriterion:updateGradInput(input, target)
   local gradient = nn.BCECriterion.updateGradInput(self, self.sigmoid:updateOutput(input), target)
   return gradient:copy(self.sigmoid:updateGradInput(input, gradient))
end
