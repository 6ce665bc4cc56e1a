-- clnn: nn on OpenCL devices.

require 'cltorch'
require 'nn'
require 'clnn.thnn'

clnn = {}

local function toDevice(self, tensorCache)
   self:type('torch.ClTensor', tensorCache)
   return self
end

nn.Module.cl, nn.Criterion.cl = toDevice, toDevice

-- getParameters does its sorting out on the host, so that the device never holds a third copy of the weights.
local flattenBuffers = nn.Module._flattenTensorBuffer
if flattenBuffers then flattenBuffers['torch.ClTensor'] = torch.FloatTensor.new end

require 'clnn.StatefulTimer'
-- The standalone host's classes are written for the device too. Torch7's need some of their methods replaced.
if not torch._standalone then require 'clnn.modules' end
require 'clnn.TemporalConvolution2'
require 'clnn.modules.linear'
require 'clnn.modules.SpatialCrossMapLRN'
require 'clnn.recurrent'
require 'clnn.parallel'
require 'clnn.constructors'

function clnn.about()
   print('clnn: the OpenCL back end of nn. Call :cl() on a network, its criterion and its input.')
   cltorch.about()
end

function clnn.test(names)
   return require 'clnn.test'(names)
end

nn.testcl = clnn.test

return clnn
