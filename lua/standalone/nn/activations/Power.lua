-- x^exponent.

local Power, parent = torch.class('nn.Power', 'nn.Module')

function Power:__init(exponent)
   parent.__init(self)
   self.pow = assert(exponent, 'nn.Power needs an exponent')
end

function Power:updateOutput(input)
   return self.output:pow(input, self.pow)
end

function Power:updateGradInput(input, gradOutput)
   return self.gradInput:pow(input, self.pow - 1):cmul(gradOutput):mul(self.pow)
end
