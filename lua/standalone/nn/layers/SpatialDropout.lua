local common = require 'nn.support.common'

-- Drops whole planes.
local SpatialDropout, parent = torch.class('nn.SpatialDropout', 'nn.Module')

for _, method in ipairs{'setp', 'clearState', '__tostring__'} do SpatialDropout[method] = nn.Dropout[method] end

function SpatialDropout:__init(p, stochasticInference)
   parent.__init(self)
   self:setp(p or 0.5)
   self.train, self.stochastic_inference, self.noise = true, stochasticInference or false, torch.Tensor()
end

local function apply(self, result, source)
   if self.train or self.stochastic_inference then return result:cmul(source, self.noise:expandAs(source)) end
   return result:mul(source, 1 - self.p)
end

function SpatialDropout:updateOutput(input)
   local size, dims = input:size(), input:dim()
   if dims ~= 3 and dims ~= 4 then common.fail(self, 'expected [N x] C x H x W, got %s', common.sizeText(input)) end
   if self.train or self.stochastic_inference then
      size[dims - 1], size[dims] = 1, 1
      self.noise:resize(size):bernoulli(1 - self.p)
   end
   return apply(self, self.output, input)
end

function SpatialDropout:updateGradInput(_, gradOutput)
   return apply(self, self.gradInput, gradOutput)
end
