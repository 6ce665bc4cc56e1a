-- Repeats the input along a new dimension, without copying it.

local Replicate, parent = torch.class('nn.Replicate', 'nn.Module')

function Replicate:__init(nfeatures, dim, ndim)
   parent.__init(self)
   self.nfeatures, self.dim, self.ndim = nfeatures, dim or 1, ndim
end

local function newDimension(self, input)
   return self.ndim and input:dim() > self.ndim and self.dim + 1 or self.dim
end

function Replicate:updateOutput(input)
   local dim = newDimension(self, input)
   local single = nn.utils.addSingletonDimension(input, dim)
   local size = single:size()
   size[dim] = self.nfeatures
   self.output = single:expand(size)
   return self.output
end

function Replicate:updateGradInput(input, gradOutput)
   return self.gradInput:sum(gradOutput, newDimension(self, input)):resizeAs(input)
end
