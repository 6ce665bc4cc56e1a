-- A weighted sum of criteria, each on its own item of the input and the target.

local ParallelCriterion, parent = torch.class('nn.ParallelCriterion', 'nn.Criterion')

function ParallelCriterion:__init(repeatTarget)
   parent.__init(self)
   self.criterions, self.weights, self.gradInput, self.repeatTarget = {}, {}, {}, repeatTarget
end

function ParallelCriterion:add(criterion, weight)
   table.insert(self.criterions, criterion)
   table.insert(self.weights, weight or 1)
   return self
end

require('nn.support.weightedSum')(ParallelCriterion, function(self, i, input, target)
   return input[i], self.repeatTarget and target or target[i]
end)
