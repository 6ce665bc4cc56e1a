-- The base class of losses: `forward(input, target)` gives a number, and `backward(input, target)` its gradient.

local Criterion = torch.class('nn.Criterion')
require('nn.support.object')(Criterion)

function Criterion:__init()
   self.output, self.gradInput = 0, torch.Tensor()
end

function Criterion:updateOutput() end

function Criterion:updateGradInput() end

function Criterion:backward(input, target)
   return self:updateGradInput(input, target)
end

function Criterion:type(typeName, converted)
   assert(typeName, 'nn.Criterion:type needs the name of a tensor type')
   return nn.utils.convertFields(self, typeName, converted)
end

function Criterion:__call__(input, target)
   return self:forward(input, target), self:backward(input, target)
end
