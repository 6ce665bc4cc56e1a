-- Gives ClTensors the table of operations that nn's modules call.

local THNN = require('cltorch_native').THNN
local kernels = require('nn.THNN').kernels
local random = require 'cltorch.random'

local function missing(_, name)
   if type(name) ~= 'string' or not name:find '^%u%w*_%l' then return nil end
   error(('clnn has no operation %s: run this layer on the CPU, between two nn.Copy modules'):format(name), 2)
end

kernels['torch.ClTensor'] = setmetatable(THNN, {__index = missing})
torch.ClTensor.THNN = THNN
-- Before THNN, operations took the module itself, and were kept here.
torch.ClTensor.nn = setmetatable({}, {__index = missing})

-- nn passes the host's generator, and the slopes are drawn from the device's.
local randomizedReLU = THNN.RReLU_updateOutput
function THNN.RReLU_updateOutput(input, output, noise, lower, upper, train, inplace)
   randomizedReLU(input, output, noise, lower, upper, train, inplace, train and random.key() or 0)
end

return THNN
