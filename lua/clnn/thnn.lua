-- Gives the device's tensors the table of operations that nn's modules call.

local THNN = require('cltorch_native').THNN
local kernels = require('nn.THNN').kernels
local elements = require 'clcore.elements'
local random = require 'cltorch.random'

local function missing(_, name)
   if type(name) ~= 'string' or not name:find '^%u%w*_%l' then return nil end
   error(('clnn has no operation %s: run this layer on the CPU, between two nn.Copy modules'):format(name), 2)
end

local isOnDevice = elements.isOnDevice

local function holdsClTensor(...)
   for i = 1, select('#', ...) do
      if isOnDevice((select(i, ...))) then return true end
   end
end

-- A layer on the device that is given a host input passes its ClTensors to Torch7's operation. The FFI would take them
-- for pointers to host tensors, and the process would crash.
for typeName, operations in pairs(torch._standalone and {} or kernels) do
   for name, operation in pairs(operations) do
      operations[name] = function(...)
         if holdsClTensor(...) then
            error(('nn.%s: the input is a %s, but other arguments are on the device: call :cl() on the input')
               :format(name, typeName), 2)
         end
         return operation(...)
      end
   end
end

setmetatable(THNN, {__index = missing})
-- Before THNN, operations took the module itself, and were kept in `nn`.
local moduleOperations = setmetatable({}, {__index = missing})
for _, Tensor in elements.classes 'device' do
   kernels[Tensor.__typename], Tensor.THNN, Tensor.nn = THNN, THNN, moduleOperations
end

-- nn passes the host's generator, and the slopes are drawn from the device's.
local randomizedReLU = THNN.RReLU_updateOutput
function THNN.RReLU_updateOutput(input, output, noise, lower, upper, train, inplace)
   randomizedReLU(input, output, noise, lower, upper, train, inplace, train and random.key() or 0)
end

return THNN
