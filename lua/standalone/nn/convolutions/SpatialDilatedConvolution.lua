-- A 2-D convolution with gaps between the kernel's taps.

local SpatialDilatedConvolution, parent = torch.class('nn.SpatialDilatedConvolution', 'nn.SpatialConvolution')

require('nn.support.convolution').define(SpatialDilatedConvolution, 'SpatialDilatedConvolution',
   'kW kH dW dH padW padH dilationW dilationH', {2, 1, 2})

function SpatialDilatedConvolution:__init(nInputPlane, nOutputPlane, kW, kH, dW, dH, padW, padH, dilationW, dilationH)
   parent.__init(self, nInputPlane, nOutputPlane, kW, kH, dW, dH, padW, padH)
   self.dilationW, self.dilationH = dilationW or 1, dilationH or 1
end
