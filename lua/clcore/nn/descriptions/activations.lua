-- The activations and the softmaxes.

local prelu = require 'clcore.nn.methods.prelu'
local softmax = require 'clcore.nn.methods.softmax'

return {
   Abs = {replay = ''},
   Exp = {replay = ''},
   Log = {replay = ''},
   Sqrt = {replay = 'eps', laterFields = {eps = 0}},
   Square = {replay = ''},
   Power = {replay = 'pow'},
   Tanh = {replay = '', cudnn = {}},
   TanhShrink = {replay = 'tanh'},
   Sigmoid = {replay = '', cudnn = {}},
   LogSigmoid = {replay = 'buffer', leftovers = 'buffer'},
   Threshold = {
      replay = 'threshold val inplace',
      helpers = 'validateParameters',
      integers = 'converted',
      laterFields = {inplace = false},
   },
   ReLU = {replay = '', cudnn = {threshold = 0, val = 0, inplace = false}},
   ReLU6 = {replay = 'inplace', integers = 'converted'},
   CReLU = {replay = 'nInputDims'},
   RReLU = {replay = 'lower upper train inplace noise', integers = 'converted'},
   HardTanh = {
      replay = 'min_val max_val inplace',
      integers = 'converted',
      laterFields = {min_val = -1, max_val = 1, inplace = false},
   },
   Clamp = {replay = ''},
   LeakyReLU = {replay = 'negval inplace', integers = 'converted'},
   ELU = {replay = 'alpha inplace', integers = 'converted', laterFields = {inplace = false}},
   PReLU = {replay = 'weight gradWeight nOutputPlane gradWeightBuf gradWeightBuf2', torch7 = prelu},
   SoftPlus = {replay = 'beta threshold', laterFields = {beta = 1, threshold = 20}},
   SoftSign = {replay = 'temp tempgrad'},
   SoftShrink = {replay = 'lambda'},
   HardShrink = {replay = 'lambda'},
   GatedLinearUnit = {replay = 'dim'},
   SoftMax = {replay = 'overSample', wrappers = softmax, cudnn = {}, cudnnFlag = 'overSample'},
   SoftMin = {replay = 'mininput overSample', borrows = 'nn.SoftMax', leftovers = ''},
   LogSoftMax = {replay = 'overSample', wrappers = softmax, cudnn = {}, cudnnFlag = 'overSample'},
   SpatialSoftMax = {replay = '', cudnn = {}},
   SpatialLogSoftMax = {replay = '', cudnn = {}},
}
