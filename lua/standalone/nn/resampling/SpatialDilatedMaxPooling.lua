-- A max pooling with gaps in its windows.

local SpatialDilatedMaxPooling, parent = torch.class('nn.SpatialDilatedMaxPooling', 'nn.SpatialMaxPooling')

require('nn.support.pooling').maximum(SpatialDilatedMaxPooling, 'SpatialDilatedMaxPooling',
   'kW kH dW dH padW padH dilationW dilationH ceil_mode')

function SpatialDilatedMaxPooling:__init(kW, kH, dW, dH, padW, padH, dilationW, dilationH)
   parent.__init(self, kW, kH, dW, dH, padW, padH)
   self.dilationW, self.dilationH = dilationW or 1, dilationH or 1
end
