-- The criteria.

local criteria = require 'clcore.nn.methods.criteria'

local LOSS = 'sizeAverage output_tensor '
local LIKELIHOOD = LOSS .. 'weights total_weight_tensor ignoreIndex'

local function innerSizeAverage(criterion)
   return criterion.nll.sizeAverage
end

local function renameSigmoid(criterion)
   local inner = criterion.nll
   if not inner then return end
   criterion.sigmoid, criterion.weights, criterion.sizeAverage = criterion.lsm, inner.weights, inner.sizeAverage
   criterion.lsm, criterion.nll = nil, nil
end

return {
   MSECriterion = {replay = LOSS},
   WeightedMSECriterion = {replay = 'weight buffer'},
   SpatialAutoCropMSECriterion = {replay = ''},
   ClassSimplexCriterion = {replay = 'nClasses simplex _target _classes'},
   AbsCriterion = {replay = LOSS},
   SmoothL1Criterion = {replay = LOSS},
   L1Cost = {replay = 'output_tensor'},
   BCECriterion = {replay = LOSS .. 'weights buffer'},
   DistKLDivCriterion = {replay = LOSS},
   MarginCriterion = {replay = LOSS .. 'margin', laterFields = {sizeAverage = true}},
   SoftMarginCriterion = {replay = LOSS},
   MultiMarginCriterion = {
      replay = LOSS .. 'p weights margin',
      methods = criteria.MultiMarginCriterion,
      laterFields = {p = 1, margin = 1},
   },
   MultiLabelMarginCriterion = {
      replay = LOSS .. 'isTarget',
      methods = criteria.MultiLabelMarginCriterion,
      leftovers = '',
      laterFields = {isTarget = function(criterion) return criterion.gradInput.new() end},
   },
   MultiLabelSoftMarginCriterion = {
      replay = LOSS .. 'weights sigmoid buffer _buffer1 _buffer2',
      borrows = 'nn.BCECriterion',
      upgrade = renameSigmoid,
   },
   ClassNLLCriterion = {
      replay = LIKELIHOOD,
      methods = criteria.ClassNLLCriterion,
      leftovers = '',
      laterFields = {
         ignoreIndex = -100,
         output_tensor = function(criterion) return criterion.gradInput.new(1):zero() end,
         total_weight_tensor = function(criterion) return criterion.gradInput.new(1):fill(1) end,
         target = function() return torch.LongTensor{0} end,
      },
   },
   SpatialClassNLLCriterion = {replay = LIKELIHOOD, methods = criteria.SpatialClassNLLCriterion, leftovers = ''},
   CrossEntropyCriterion = {
      replay = 'lsm nll sizeAverage oldSizeAverage',
      laterFields = {sizeAverage = innerSizeAverage, oldSizeAverage = innerSizeAverage},
   },
   HingeEmbeddingCriterion = {replay = 'margin sizeAverage buffer ty', laterFields = {sizeAverage = true}},
   L1HingeEmbeddingCriterion = {replay = 'margin sizeAverage'},
   CosineEmbeddingCriterion = {
      replay = 'margin sizeAverage _products',
      methods = criteria.CosineEmbeddingCriterion,
      leftovers = '',
      laterFields = {sizeAverage = true},
   },
   MarginRankingCriterion = {replay = 'margin sizeAverage dist mask _output', laterFields = {sizeAverage = false}},
   DistanceRatioCriterion = {
      replay = 'sizeAverage loss dX dY _expMinusX _expMinusY _sumExpMinusXY sumExpMinusExp _logSumExpMinusXY',
   },
   MultiCriterion = {replay = 'criterions weights'},
   ParallelCriterion = {replay = 'criterions weights repeatTarget'},
   ModuleCriterion = {replay = 'criterion inputModule targetModule input target', leftovers = ''},
}
