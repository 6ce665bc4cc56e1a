local common = require 'nn.support.common'

-- Puts each value back where `pooling` last found its maximum.
local SpatialMaxUnpooling, parent = torch.class('nn.SpatialMaxUnpooling', 'nn.Module')

function SpatialMaxUnpooling:__init(pooling)
   parent.__init(self)
   if torch.type(pooling) ~= 'nn.SpatialMaxPooling' or pooling.kW ~= pooling.dW or pooling.kH ~= pooling.dH then
      common.fail(self, 'needs an nn.SpatialMaxPooling whose stride is the size of its window')
   end
   self.pooling = pooling
end

require('nn.support.kernel').layer(SpatialMaxUnpooling, 'SpatialMaxUnpooling', function(self)
   local pooling = self.pooling
   if not pooling.indices then common.fail(self, 'its pooling has not run yet') end
   return pooling.indices:cdata(), pooling.iwidth, pooling.iheight
end)

function SpatialMaxUnpooling:__tostring__()
   return torch.type(self) .. ' associated to ' .. tostring(self.pooling)
end
