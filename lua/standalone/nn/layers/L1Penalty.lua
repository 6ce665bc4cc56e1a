-- Passes its input on, and adds to the gradient that of an L1 penalty, whose value it keeps in `loss`.
local L1Penalty, parent = torch.class('nn.L1Penalty', 'nn.Module')

function L1Penalty:__init(l1weight, sizeAverage, provideOutput)
   parent.__init(self)
   self.l1weight, self.sizeAverage, self.provideOutput = l1weight, sizeAverage or false, provideOutput ~= false
end

local function factor(self, input)
   return self.l1weight / (self.sizeAverage and input:nElement() or 1)
end

function L1Penalty:updateOutput(input)
   self.loss, self.output = factor(self, input) * input:norm(1), input
   return input
end

function L1Penalty:updateGradInput(input, gradOutput)
   local gradient = self.gradInput:sign(input):mul(factor(self, input))
   return self.provideOutput and gradient:add(gradOutput) or gradient
end
