-- The passes of Normalize and SpatialCrossMapLRN.

local common = require 'clcore.nn.common'
local innerProducts = require 'clcore.nn.methods.innerProducts'
local lengthsOf = require 'clcore.nn.methods.lengths'

local Normalize, SpatialCrossMapLRN = {}, {}

function Normalize:updateOutput(input)
   if self.p == math.huge then
      local norm, indices = common.slot(self, 'norm', input), common.indexBuffer(self, '_indices', input)
      torch.max(norm, indices, common.slot(self, 'buffer', input):abs(input), input:dim())
      norm:add(self.eps)
   else
      self.norm = lengthsOf(input, self.p, self.eps)
   end
   return self.output:cdiv(input, self.norm:expandAs(input))
end

-- For p = 2, where dn/dx = y, this needs no buffer. The inner products of halves could overflow.
local function euclideanGradient(self, input, gradOutput)
   local function rows(tensor) return tensor:contiguous():view(-1, input:size(input:dim())) end
   local along = innerProducts(rows(input), rows(gradOutput), 2):viewAs(self.norm):cdiv(self.norm)
   local norm = self.norm:expandAs(input)
   return self.gradInput:cdiv(input, norm):cmul(along:expandAs(input)):neg():add(gradOutput):cdiv(norm)
end

-- With y = x / n: dx = (dy - <dy, y> dn/dx) / n. The output is not read, as the next module may have changed it.
function Normalize:updateGradInput(input, gradOutput)
   if self.p == 2 and common.isOnDevice(input) and input:elementSize() > 2 then
      return euclideanGradient(self, input, gradOutput)
   end
   local dim, norm, slope = input:dim(), self.norm:expandAs(input), common.slot(self, 'buffer', input)
   local along = slope:cdiv(input, norm):cmul(gradOutput):sum(dim)
   if self.p == math.huge then
      slope:zero():scatter(dim, self._indices, 1)
   else
      slope:abs(input):add(self.p < 1 and self.eps or 0):cdiv(norm):pow(self.p - 1)
   end
   slope:cmul(self.gradInput:sign(input)):cmul(along:expandAs(input))
   return self.gradInput:add(gradOutput, -1, slope):cdiv(norm)
end

function SpatialCrossMapLRN:updateOutput(input)
   local scale = common.slot(self, 'scale', input)
   input.THNN.SpatialCrossMapLRN_updateOutput(input, self.output, scale, self.size, self.alpha, self.beta, self.k)
   return self.output
end

function SpatialCrossMapLRN:updateGradInput(input, gradOutput)
   input.THNN.SpatialCrossMapLRN_updateGradInput(input, gradOutput, self.gradInput, self.scale, self.output,
      self.size, self.alpha, self.beta, self.k)
   return self.gradInput
end

return {Normalize = Normalize, SpatialCrossMapLRN = SpatialCrossMapLRN}
