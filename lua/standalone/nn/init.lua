-- The standalone host's nn: Torch7's class and field names, so that checkpoints pass both ways.
require 'torch'

nn = {}
nn.utils = require 'nn.utils'
require 'nn.THNN'
require 'nn.Module'
require 'nn.Criterion'
require 'clcore.nn.older'
require 'nn.Container'
require 'nn.StochasticGradient'

-- Folder by folder, a class after those that it builds on.
local catalogue = {
   {'containers', [[Sequential Concat DepthConcat ConcatTable Parallel ParallelTable MapTable Decorator Bottle DontCast
      NaN Profile GPU]]},
   {'tables', [[CAddTable CSubTable CMulTable CDivTable CMaxTable CMinTable CAddTensorTable JoinTable SplitTable
      SelectTable NarrowTable FlattenTable ZipTable ZipTableOneToMany MixtureTable CriterionTable DotProduct MM MV]]},
   {'shapes', [[Identity Contiguous Copy View Reshape Collapse Convert Narrow Select Index MaskedSelect Transpose
      Squeeze Unsqueeze Replicate Padding PixelShuffle]]},
   {'layers', [[Linear Bilinear PartialLinear Maxout Add Mul CAdd CMul AddConstant MulConstant Constant GradientReversal
      ZeroGrad L1Penalty Sum Mean Max Min Dropout SpatialDropout VolumetricDropout WhiteNoise PrintSize]]},
   {'sparse', 'LookupTable OneHot SparseLinear IndexLinear'},
   {'distances', 'Euclidean WeightedEuclidean Cosine CosineDistance PairwiseDistance Kmeans'},
   {'activations', [[Abs Exp Log Sqrt Square Power Tanh TanhShrink Sigmoid LogSigmoid Threshold ReLU ReLU6 CReLU RReLU
      HardTanh Clamp LeakyReLU ELU PReLU SoftPlus SoftSign SoftShrink HardShrink GatedLinearUnit SoftMax SoftMin
      LogSoftMax SpatialSoftMax SpatialLogSoftMax]]},
   {'convolutions', [[SpatialConvolution SpatialConvolutionMM SpatialDilatedConvolution SpatialFullConvolution
      SpatialDepthWiseConvolution SpatialConvolutionLocal SpatialConvolutionMap SpatialFullConvolutionMap
      TemporalConvolution TemporalRowConvolution VolumetricConvolution VolumetricDilatedConvolution
      VolumetricFullConvolution]]},
   {'resampling', [[SpatialMaxPooling SpatialDilatedMaxPooling SpatialFractionalMaxPooling SpatialMaxUnpooling
      SpatialAveragePooling SpatialAdaptiveMaxPooling SpatialAdaptiveAveragePooling SpatialLPPooling SpatialSubSampling
      FeatureLPPooling TemporalMaxPooling TemporalDynamicKMaxPooling TemporalSubSampling VolumetricMaxPooling
      VolumetricDilatedMaxPooling VolumetricFractionalMaxPooling VolumetricMaxUnpooling VolumetricAveragePooling
      SpatialUpSamplingNearest SpatialUpSamplingBilinear UpSampling SpatialZeroPadding SpatialReflectionPadding
      SpatialReplicationPadding VolumetricReplicationPadding]]},
   {'normalizations', [[Normalize BatchNormalization SpatialBatchNormalization VolumetricBatchNormalization
      LayerNormalization WeightNorm LinearWeightNorm SpatialCrossMapLRN SpatialSubtractiveNormalization
      SpatialDivisiveNormalization SpatialContrastiveNormalization]]},
   {'criteria', [[MSECriterion WeightedMSECriterion SpatialAutoCropMSECriterion ClassSimplexCriterion AbsCriterion
      SmoothL1Criterion L1Cost BCECriterion DistKLDivCriterion MarginCriterion SoftMarginCriterion MultiMarginCriterion
      MultiLabelMarginCriterion MultiLabelSoftMarginCriterion ClassNLLCriterion SpatialClassNLLCriterion
      CrossEntropyCriterion HingeEmbeddingCriterion L1HingeEmbeddingCriterion CosineEmbeddingCriterion
      MarginRankingCriterion DistanceRatioCriterion MultiCriterion ParallelCriterion ModuleCriterion]]},
}

local descriptions, install = require 'clcore.nn.descriptions', require 'clcore.nn.install'

for _, folder in ipairs(catalogue) do
   for name in folder[2]:gmatch('%S+') do
      require(('nn.%s.%s'):format(folder[1], name))
      local class, description = torch.getmetatable('nn.' .. name), descriptions[name]
      for methodName, method in pairs(description.methods or {}) do class[methodName] = method end
      install(class, description)
      package.loaded['nn.' .. name] = nn[name]
   end
end

require 'nn.helpers'
nn.tables = require 'nn.convolutions.connections'
nn.hessian = require 'nn.hessian'
for _, name in ipairs{'Jacobian', 'SparseJacobian'} do
   nn[name] = require('nn.checks.' .. name)
   package.loaded['nn.' .. name] = nn[name]
end

function nn.test(names)
   require 'clnn'
   return require('clnn.test').onHost(names)
end

return nn
