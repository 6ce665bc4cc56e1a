-- Its input is one pair of tensors, whose distance is the sum of their absolute differences.

local common = require 'clcore.nn.common'

local L1HingeEmbeddingCriterion, parent = torch.class('nn.L1HingeEmbeddingCriterion', 'nn.Criterion')

function L1HingeEmbeddingCriterion:__init(margin)
   parent.__init(self)
   self.margin, self.gradInput = margin or 1, {torch.Tensor(), torch.Tensor()}
end

-- Whether the label, a number or a tensor of one, says that the pair should lie apart.
local function isApart(self, label)
   if torch.isTensor(label) and label:nElement() == 1 then label = label:sum() end
   if type(label) ~= 'number' then common.fail(self, 'expected a label of 1 or -1, got %s', torch.type(label)) end
   return label == -1
end

function L1HingeEmbeddingCriterion:updateOutput(input, label)
   local distance = input[1]:dist(input[2], 1)
   self.output = isApart(self, label) and math.max(0, self.margin - distance) or distance
   return self.output
end

function L1HingeEmbeddingCriterion:updateGradInput(input, label)
   local first, second, slope = self.gradInput[1], self.gradInput[2], 1
   if isApart(self, label) then slope = input[1]:dist(input[2], 1) > self.margin and 0 or -1 end
   -- Where the two are equal, the first counts as the larger.
   first:lt(input[1], input[2]):mul(-2 * slope):add(slope)
   second:mul(first, -1)
   return self.gradInput
end
