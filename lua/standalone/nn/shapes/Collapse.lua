-- Makes a vector of each sample, which has `nInputDim` dimensions.
local Collapse, parent = torch.class('nn.Collapse', 'nn.Module')
Collapse.updateGradInput = nn.View.updateGradInput

function Collapse:__init(nInputDim)
   parent.__init(self)
   self.nInputDim = assert(nInputDim, 'nn.Collapse needs the number of dimensions of one sample')
end

function Collapse:updateOutput(input)
   local dense = input:contiguous()
   self.output = input:dim() > self.nInputDim and dense:view(input:size(1), -1) or dense:view(-1)
   return self.output
end
