-- Gives its input, copied if it is not contiguous.

local Contiguous = torch.class('nn.Contiguous', 'nn.Module')

function Contiguous:updateOutput(input)
   return self.output:set(input:contiguous())
end

function Contiguous:updateGradInput(_, gradOutput)
   return self.gradInput:set(gradOutput:contiguous())
end
