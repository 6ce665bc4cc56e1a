-- Merges an input's leading dimensions, so that a module for `nInputDim` dimensions takes any number.
local Bottle, parent = torch.class('nn.Bottle', 'nn.Decorator')

function Bottle:__init(module, nInputDim, nOutputDim)
   parent.__init(self, module)
   self.nInputDim = nInputDim or 2
   self.nOutputDim = nOutputDim or self.nInputDim
   self.dimDelta = self.nInputDim - self.nOutputDim
   -- Unused here, but Torch7 expects them in a checkpoint.
   self.inShape, self.outShape = torch.Tensor(self.nInputDim):zero(), torch.Tensor(self.nOutputDim):zero()
end

local function merge(tensor, dims)
   if tensor:dim() <= dims then return tensor end
   return tensor:contiguous():view(-1, unpack(tensor:size():totable(), tensor:dim() - dims + 2))
end

function Bottle:updateOutput(input)
   local output = self.modules[1]:updateOutput(merge(input, self.nInputDim))
   if input:dim() > self.nInputDim then
      local size = {unpack(input:size():totable(), 1, input:dim() - self.nInputDim + 1)}
      for dim = 2, output:dim() do table.insert(size, output:size(dim)) end
      output = output:contiguous():view(unpack(size))
   end
   self.output = output
   return output
end

function Bottle:updateGradInput(input, gradOutput)
   local gradient = self.modules[1]:updateGradInput(merge(input, self.nInputDim), merge(gradOutput, self.nOutputDim))
   self.gradInput = gradient and gradient:contiguous():viewAs(input)
   return self.gradInput
end

for _, method in ipairs{'accGradParameters', 'accUpdateGradParameters'} do
   Bottle[method] = function(self, input, gradOutput, factor)
      parent[method](self, merge(input, self.nInputDim), merge(gradOutput, self.nOutputDim), factor)
   end
end
