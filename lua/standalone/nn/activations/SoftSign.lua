-- x / (1 + abs(x)).

local SoftSign = torch.class('nn.SoftSign', 'nn.Module')

function SoftSign:updateOutput(input)
   return self.output:abs(input):add(1):pow(-1):cmul(input)
end

function SoftSign:updateGradInput(input, gradOutput)
   return self.gradInput:abs(input):add(1):pow(-2):cmul(gradOutput)
end
