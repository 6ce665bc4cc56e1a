-- Gives its input, and multiplies the gradient by -lambda.

local GradientReversal, parent = torch.class('nn.GradientReversal', 'nn.Module')
GradientReversal.__version = 2

function GradientReversal:__init(lambda)
   parent.__init(self)
   self:setLambda(lambda or 1)
end

function GradientReversal:setLambda(lambda)
   self.lambda = lambda
end

function GradientReversal:updateOutput(input)
   return self.output:set(input)
end

function GradientReversal:updateGradInput(_, gradOutput)
   return self.gradInput:mul(gradOutput, -(self.lambda or 1))
end
