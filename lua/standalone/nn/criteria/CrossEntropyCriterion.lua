-- LogSoftMax and then ClassNLLCriterion.

local CrossEntropyCriterion, parent = torch.class('nn.CrossEntropyCriterion', 'nn.Criterion')

function CrossEntropyCriterion:__init(weights, sizeAverage)
   parent.__init(self)
   self.lsm, self.nll = nn.LogSoftMax(), nn.ClassNLLCriterion(weights, sizeAverage)
   self.sizeAverage, self.oldSizeAverage = self.nll.sizeAverage, self.nll.sizeAverage
end

-- Programs set sizeAverage either here or on `nll`, and pass tensors with spare dimensions of size 1.
local function prepare(self, input, target)
   if self.sizeAverage ~= self.oldSizeAverage then
      self.nll.sizeAverage, self.oldSizeAverage = self.sizeAverage, self.sizeAverage
   end
   return input:dim() > 2 and input:squeeze() or input,
      torch.isTensor(target) and target:dim() > 1 and target:contiguous():view(-1) or target
end

function CrossEntropyCriterion:updateOutput(input, target)
   local scores, classes = prepare(self, input, target)
   self.output = self.nll:updateOutput(self.lsm:updateOutput(scores), classes)
   return self.output
end

function CrossEntropyCriterion:updateGradInput(input, target)
   local scores, classes = prepare(self, input, target)
   self.gradInput = self.lsm:updateGradInput(scores, self.nll:updateGradInput(self.lsm.output, classes)):viewAs(input)
   return self.gradInput
end
