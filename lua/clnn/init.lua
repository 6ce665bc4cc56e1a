-- clnn: nn on OpenCL devices.

require 'cltorch'
require 'nn'
local native = require 'cltorch_native'

clnn = {}

torch.ClTensor.THNN = native.THNN

function nn.Module:cl(...) return self:type('torch.ClTensor', ...) end
function nn.Criterion:cl(...) return self:type('torch.ClTensor', ...) end

require 'clnn.modules.likelihood'
require 'clnn.spatial'
require 'clnn.recurrent'
require 'clnn.parallel'

return clnn
