-- A weighted sum of criteria on one input and target.

local MultiCriterion, parent = torch.class('nn.MultiCriterion', 'nn.Criterion')

function MultiCriterion:__init()
   parent.__init(self)
   self.criterions, self.weights = {}, torch.DoubleStorage()
end

function MultiCriterion:add(criterion, weight)
   table.insert(self.criterions, criterion)
   self.weights:resize(#self.criterions)[#self.criterions] = weight or 1
   return self
end

require('nn.support.weightedSum')(MultiCriterion, function(_, _, input, target) return input, target end)
