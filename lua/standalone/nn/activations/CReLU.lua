-- The ReLU of the input and that of its negation, joined along a sample's first dimension.
local CReLU, parent = torch.class('nn.CReLU', 'nn.Sequential')

function CReLU:__init(nInputDims, inplace)
   parent.__init(self)
   self.nInputDims = assert(nInputDims, 'nn.CReLU needs the number of dimensions of one sample')
   self.inplace = inplace or false
   self:add(nn.ConcatTable():add(nn.Identity()):add(nn.MulConstant(-1))):add(nn.JoinTable(2)):add(nn.ReLU(self.inplace))
end

-- The children see a row for each sample.
local function rows(self, tensor)
   local samples = 1
   for dim = 1, tensor:dim() - self.nInputDims do samples = samples * tensor:size(dim) end
   return tensor:contiguous():view(samples, -1)
end

function CReLU:updateOutput(input)
   local size, dim = input:size(), input:dim() - self.nInputDims + 1
   size[dim] = 2 * size[dim]
   self.output = parent.updateOutput(self, rows(self, input)):view(size)
   return self.output
end

function CReLU:updateGradInput(input, gradOutput)
   self.gradInput = parent.updateGradInput(self, rows(self, input), rows(self, gradOutput)):viewAs(input)
   return self.gradInput
end

-- They have no parameters.
CReLU.backward = CReLU.updateGradInput

function CReLU:__tostring__()
   return 'CReLU()'
end
