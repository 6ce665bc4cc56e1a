-- The layers whose input holds indices. It may be on the host while the layer is on the device.

local common = require 'clcore.nn.common'
local indexLinear = require 'clcore.nn.methods.indexLinear'
local lookup = require 'clcore.nn.methods.lookup'

local function weightIsOnDevice(module)
   return common.isOnDevice(module.weight)
end

-- Torch7 makes these buffers for CUDA's types, and its CPU operations refuse them afterwards.
local function dropCudaBuffers(method, module, typeName, ...)
   if typeName and not typeName:find '^torch%.Cuda' then module._sorted, module._indices = nil, nil end
   return method(module, typeName, ...)
end

-- Torch7's method fails on every back end.
local function clearSparseState(_, module)
   module.lastInput, module.formatted_input = nil, nil
   -- Without its last input, it cannot tell which features have a gradient.
   if module.sparseUpdate == 1 then module.sparseUpdate = 2 end
   return nn.Module.clearState(module)
end

return {
   LookupTable = {
      replay = 'weight gradWeight paddingValue maxNorm normType shouldScaleGradByFreq',
      helpers = 'renorm',
      methods = lookup.LookupTable,
      torch7 = {type = dropCudaBuffers},
      when = weightIsOnDevice,
      leftovers = '',
      laterFields = {paddingValue = 0},
   },
   OneHot = {
      replay = 'outputSize _input',
      methods = lookup.OneHot,
      when = function(module) return common.isOnDevice(module.output) end,
   },
   SparseLinear = {
      replay = [[weight bias gradWeight gradBias weightDecay doGradInput sparseUpdate legacyMode formatted_input
         lastInput]],
      helpers = 'reshapeInput',
      torch7 = {clearState = clearSparseState},
      laterFields = {doGradInput = false, sparseUpdate = 0, weightDecay = 0},
      upgrade = function(module)
         if torch.isTensor(module.gradInput) and not module.doGradInput then module.gradInput = {} end
      end,
   },
   IndexLinear = {
      replay = [[weight bias gradWeight gradBias inputSize outputSize offset normalize weightDecay doGradInput train
         running isFlat noBatch keys values sizes cumSumSizes normalizedValues]],
      helpers = 'flattenInputs',
      methods = indexLinear.methods,
      when = weightIsOnDevice,
      wrappers = indexLinear.wrappers,
   },
}
