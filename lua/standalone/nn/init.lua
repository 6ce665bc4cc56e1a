-- The standalone host's nn: Torch7's class and field names, so that checkpoints pass both ways.
require 'torch'

nn = {}
nn.utils = require 'nn.utils'
require 'nn.THNN'
require 'nn.Module'
require 'nn.Criterion'
require 'nn.Container'
require 'nn.StochasticGradient'

-- Folder by folder, a class after its parent.
local catalogue = {
   {'containers', 'Sequential Concat DepthConcat ConcatTable Parallel ParallelTable MapTable Decorator Bottle'},
   {'tables', [[CAddTable CSubTable CMulTable CDivTable JoinTable SplitTable SelectTable NarrowTable FlattenTable
      ZipTable DotProduct MM]]},
   {'shapes', [[Identity Contiguous Copy View Reshape Narrow Select Transpose Squeeze Unsqueeze Replicate Padding
      PixelShuffle]]},
   {'layers', [[Linear LookupTable Add Mul CAdd CMul AddConstant MulConstant GradientReversal Sum Mean Max Min
      Normalize Dropout SpatialDropout BatchNormalization SpatialBatchNormalization VolumetricBatchNormalization
      SpatialCrossMapLRN]]},
   {'activations', [[Abs Exp Log Sqrt Square Power Tanh Sigmoid LogSigmoid Threshold ReLU ReLU6 HardTanh Clamp
      LeakyReLU ELU PReLU SoftPlus SoftSign SoftShrink HardShrink GatedLinearUnit SoftMax LogSoftMax SpatialSoftMax
      SpatialLogSoftMax]]},
   {'convolutions', [[SpatialConvolution SpatialConvolutionMM SpatialDilatedConvolution SpatialFullConvolution
      TemporalConvolution VolumetricConvolution]]},
   {'resampling', [[SpatialMaxPooling SpatialDilatedMaxPooling SpatialMaxUnpooling SpatialAveragePooling
      SpatialAdaptiveMaxPooling SpatialAdaptiveAveragePooling TemporalMaxPooling VolumetricMaxPooling
      VolumetricAveragePooling SpatialUpSamplingNearest SpatialUpSamplingBilinear SpatialZeroPadding
      SpatialReflectionPadding SpatialReplicationPadding]]},
   {'criteria', [[MSECriterion AbsCriterion SmoothL1Criterion BCECriterion DistKLDivCriterion MarginCriterion
      SoftMarginCriterion MultiMarginCriterion ClassNLLCriterion SpatialClassNLLCriterion CrossEntropyCriterion
      MultiCriterion ParallelCriterion]]},
}

for _, folder in ipairs(catalogue) do
   for name in folder[2]:gmatch('%S+') do
      require(('nn.%s.%s'):format(folder[1], name))
      package.loaded['nn.' .. name] = nn[name]
   end
end

return require('nn.support.absent')(nn, 'nn', [[
   Bilinear CAddTensorTable CMaxTable CMinTable CReLU ClassSimplexCriterion Collapse Constant Convert Cosine
   CosineDistance CosineEmbeddingCriterion CriterionTable DistanceRatioCriterion DontCast Euclidean FeatureLPPooling
   HingeEmbeddingCriterion Index IndexLinear Jacobian Kmeans L1Cost L1HingeEmbeddingCriterion L1Penalty
   LayerNormalization LinearWeightNorm MV MarginRankingCriterion MaskedSelect Maxout MixtureTable ModuleCriterion
   MultiLabelMarginCriterion MultiLabelSoftMarginCriterion NaN OneHot PairwiseDistance PartialLinear PrintSize Profile
   RReLU SoftMin SparseJacobian SparseLinear SpatialAutoCropMSECriterion SpatialContrastiveNormalization
   SpatialConvolutionLocal SpatialConvolutionMap SpatialDepthWiseConvolution SpatialDivisiveNormalization
   SpatialFractionalMaxPooling SpatialFullConvolutionMap SpatialLPPooling SpatialSubSampling
   SpatialSubtractiveNormalization TanhShrink TemporalDynamicKMaxPooling TemporalRowConvolution
   TemporalSubSampling UpSampling VolumetricDilatedConvolution VolumetricDilatedMaxPooling VolumetricDropout
   VolumetricFractionalMaxPooling VolumetricFullConvolution VolumetricMaxUnpooling VolumetricReplicationPadding
   WeightNorm WeightedEuclidean WeightedMSECriterion WhiteNoise ZeroGrad ZipTableOneToMany
]])
