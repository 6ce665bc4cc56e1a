local common = require 'nn.support.common'

-- output = input / (k + alpha / size * the sum of squares over `size` neighbouring planes) ^ beta
local SpatialCrossMapLRN, parent = torch.class('nn.SpatialCrossMapLRN', 'nn.Module')
common.scratch(SpatialCrossMapLRN, 'scale', 'paddedRatio', 'accumRatio')

function SpatialCrossMapLRN:__init(size, alpha, beta, k)
   parent.__init(self)
   self.size, self.alpha, self.beta, self.k = size, alpha or 1e-4, beta or 0.75, k or 1
end

local function sumNeighbours(self, result, source)
   local dim = source:dim() - 2
   result:resizeAs(source):copy(source)
   for shift = 1, math.min(math.floor((self.size - 1) / 2), source:size(dim) - 1) do
      local length = source:size(dim) - shift
      result:narrow(dim, 1, length):add(source:narrow(dim, shift + 1, length))
      result:narrow(dim, shift + 1, length):add(source:narrow(dim, 1, length))
   end
   return result
end

function SpatialCrossMapLRN:updateOutput(input)
   if input:dim() ~= 3 and input:dim() ~= 4 then
      common.fail(self, 'expected [N x] C x H x W, got %s', common.sizeText(input))
   end
   local scale = sumNeighbours(self, common.slot(self, 'scale', input), self.output:cmul(input, input))
   scale:mul(self.alpha / self.size):add(self.k)
   return self.output:pow(scale, -self.beta):cmul(input)
end

function SpatialCrossMapLRN:updateGradInput(input, gradOutput)
   local ratios = self.gradInput:cmul(gradOutput, self.output):cdiv(self.scale)
   local sums = sumNeighbours(self, common.slot(self, 'accumRatio', input), ratios)
   self.gradInput:pow(self.scale, -self.beta):cmul(gradOutput)
   return self.gradInput:addcmul(-2 * self.alpha * self.beta / self.size, input, sums)
end
