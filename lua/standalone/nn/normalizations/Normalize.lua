-- Scales a vector, or each row of a matrix, to unit p-norm.

local common = require 'nn.support.common'

local Normalize, parent = torch.class('nn.Normalize', 'nn.Module')
common.scratch(Normalize, 'norm', 'buffer', '_indices')

function Normalize:__init(p, eps)
   parent.__init(self)
   assert(type(p) == 'number' and p > 0, 'nn.Normalize needs a positive p')
   self.p, self.eps = p, eps or 1e-10
end

function Normalize:updateOutput(input)
   local dim, norm = input:dim(), common.slot(self, 'norm', input)
   local magnitudes = common.slot(self, 'buffer', input):abs(input)
   if self.p == math.huge then
      torch.max(norm, common.indexBuffer(self, '_indices', input), magnitudes, dim):add(self.eps)
   else
      norm:sum(magnitudes:pow(self.p), dim):add(self.eps):pow(1 / self.p)
   end
   return self.output:cdiv(input, norm:expandAs(input))
end

-- With y = x / n: dx = (dy - <dy, y> dn/dx) / n.
function Normalize:updateGradInput(input, gradOutput)
   local dim, slope = input:dim(), self.buffer
   local along = slope:cmul(gradOutput, self.output):sum(dim)
   if self.p == math.huge then
      slope:zero():scatter(dim, self._indices, 1)
   else
      slope:abs(self.output):pow(self.p - 1)
   end
   slope:cmul(self.gradInput:sign(input)):cmul(along:expandAs(input))
   return self.gradInput:add(gradOutput, -1, slope):cdiv(self.norm:expandAs(input))
end

function Normalize:__tostring__()
   return (self.p % 1 == 0 and '%s(%d)' or '%s(%f)'):format(torch.type(self), self.p)
end
