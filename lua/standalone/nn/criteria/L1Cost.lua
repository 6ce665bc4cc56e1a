-- The sum of the input's absolute values. It has no target.
local L1Cost = torch.class('nn.L1Cost', 'nn.Criterion')

function L1Cost:updateOutput(input)
   self.output = input:norm(1)
   return self.output
end

function L1Cost:updateGradInput(input)
   return self.gradInput:sign(input)
end

function L1Cost:clearState()
   return nn.utils.clear(self, 'gradInput')
end
