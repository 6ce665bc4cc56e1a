-- clnn: nn on OpenCL devices.

require 'cltorch'
require 'nn'
require 'clnn.thnn'

clnn = {}

for element, Tensor in require('clcore.elements').classes 'device' do
   if element.isFloating then
      local function convert(self, tensorCache)
         self:type(Tensor.__typename, tensorCache)
         return self
      end
      nn.Module[element.method], nn.Criterion[element.method] = convert, convert

      -- getParameters does its sorting out on the host, so that the device never holds a third copy of the weights.
      local flattenBuffers = nn.Module._flattenTensorBuffer or {}
      flattenBuffers[Tensor.__typename] = element.host == 'Double' and torch.DoubleTensor.new or torch.FloatTensor.new
   end
end

require 'clnn.StatefulTimer'
require 'clnn.adapt'
require 'clnn.layerNormalization'
require 'clnn.TemporalConvolution2'
require 'clnn.recurrent'
require 'clnn.parallel'
require 'clnn.constructors'
require 'clnn.replay'

local records = require 'clnn.records'
records.addStock()
clnn.replayable = records.replayable

function clnn.about()
   print('clnn: the OpenCL back end of nn. Call :cl() on a network, its criterion and its input.')
   cltorch.about()
end

function clnn.test(names, types)
   return require('clnn.test').onDevice(names, types)
end

nn.testcl = clnn.test

return clnn
