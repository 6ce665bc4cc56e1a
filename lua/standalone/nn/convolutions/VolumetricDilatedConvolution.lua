-- A 3-D convolution with gaps between the kernel's taps.
-- (nInputPlane, nOutputPlane, kT, kW, kH, dT, dW, dH, padT, padW, padH, dilationT, dilationW, dilationH)

local VolumetricDilatedConvolution, parent = torch.class('nn.VolumetricDilatedConvolution', 'nn.VolumetricConvolution')

require('nn.support.convolution').define(VolumetricDilatedConvolution, 'VolumetricDilatedConvolution',
   'kT kW kH dT dW dH padT padW padH dilationT dilationW dilationH', {2, 1, 2})

function VolumetricDilatedConvolution:__init(...)
   parent.__init(self, ...)
   local time, width, height = select(12, ...)
   self.dilationT, self.dilationW, self.dilationH = time or 1, width or 1, height or 1
end
