local common = require 'nn.support.common'

-- What the modules that reduce along one dimension share.
local reduction = {}

function reduction.dimension(module, input)
   local dim = common.dimension(input, module.dimension, module.nInputDims)
   if dim < 1 or dim > input:dim() then
      common.fail(module, 'an input of size %s has no dimension %d', common.sizeText(input), module.dimension)
   end
   return dim
end

-- `tensor` without its dimension `dim` of size 1, unless that is the only one.
function reduction.squeezed(tensor, dim)
   return tensor:dim() > 1 and tensor:select(dim, 1) or tensor
end

-- `gradOutput` with the input's dimensions, of which `dim` has size 1.
function reduction.unsqueezed(gradOutput, input, dim)
   local size = input:size()
   size[dim] = 1
   return gradOutput:contiguous():view(size)
end

-- Writes nn.Max or nn.Min, according to `method`.
function reduction.extremum(class, method)
   common.scratch(class, '_output', '_indices')
   function class:__init(dimension, nInputDims)
      nn.Module.__init(self)
      self.dimension, self.nInputDims = dimension or 1, nInputDims
   end
   function class:updateOutput(input)
      local dim, values = reduction.dimension(self, input), common.slot(self, '_output', input)
      torch[method](values, common.indexBuffer(self, '_indices', input), input, dim)
      return self.output:set(reduction.squeezed(values, dim))
   end
   function class:updateGradInput(input, gradOutput)
      local dim = reduction.dimension(self, input)
      return self.gradInput:resizeAs(input):zero():scatter(dim, self._indices,
         reduction.unsqueezed(gradOutput, input, dim))
   end
end

return reduction
