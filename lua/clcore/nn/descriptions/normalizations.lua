-- The normalisations.

local batchNormalization = require 'clcore.nn.methods.batchNormalization'
local common = require 'clcore.nn.common'
local normalizations = require 'clcore.nn.methods.normalizations'

local DIRECTIONS = 'v g gradV gradG weight gradWeight train '
local NEIGHBOURHOOD = 'meanestimator divider coef _coef ones coverage '

-- Torch7's host code measures no batch of one. The nn of 2016 keeps other statistics, and has its own passes.
local function needsOurPasses(module, input)
   return module.running_var and (common.isOnDevice(input) or module.measuresAlone)
end

local function findVariance(module)
   local inverse = module.running_std
   if not inverse then return end
   -- That was 1 / sqrt(variance + eps), and at first it stayed empty until the module had run.
   module.running_std = nil
   if inverse:dim() > 0 then
      module.running_var = inverse:clone():pow(-2):add(-module.eps)
   else
      local features = module.weight and module.weight:nElement() or 0
      module.running_mean, module.running_var = inverse.new(features):zero(), inverse.new(features):fill(1)
   end
end

return {
   BatchNormalization = {
      replay = [[weight bias gradWeight gradBias running_mean running_var save_mean save_std nDim eps momentum train
         measuresAlone]],
      methods = batchNormalization,
      when = needsOurPasses,
      upgrade = findVariance,
      cudnn = {},
      cudnnFlag = 'measuresAlone',
   },
   SpatialBatchNormalization = {replay = '', cudnn = {}, cudnnFlag = 'measuresAlone'},
   VolumetricBatchNormalization = {replay = '', cudnn = {}, cudnnFlag = 'measuresAlone'},
   LayerNormalization = {replay = ''},
   Normalize = {
      replay = 'p eps norm buffer _indices',
      methods = normalizations.Normalize,
      integers = 'converted',
      leftovers = '',
   },
   WeightNorm = {
      replay = DIRECTIONS .. 'modules outputDim viewIn viewOut _norm _scale',
      helpers = 'permuteIn permuteOut updateWeight',
   },
   LinearWeightNorm = {replay = DIRECTIONS .. 'eps inputSize outputSize norm scale', helpers = 'updateWeightMatrix'},
   SpatialCrossMapLRN = {
      replay = 'size alpha beta k scale',
      methods = normalizations.SpatialCrossMapLRN,
      leftovers = 'scale',
      cudnn = {},
      integers = 'converted',
   },
   SpatialSubtractiveNormalization = {
      replay = NEIGHBOURHOOD .. 'subtractor localsums adjustedsums _inpsz',
      integers = 'converted',
      leftovers = '',
   },
   SpatialDivisiveNormalization = {
      replay = NEIGHBOURHOOD .. 'stdestimator thresholder normalizer localstds adjustedstds thresholdedstds',
      integers = 'converted',
      leftovers = '',
   },
   SpatialContrastiveNormalization = {replay = 'normalizer'},
}
