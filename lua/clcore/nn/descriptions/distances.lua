-- The modules that measure distances and angles.

local euclidean = require 'clcore.nn.methods.euclidean'
local kmeans = require 'clcore.nn.methods.kmeans'
local later = require 'clcore.nn.descriptions.later'
local pairwise = require 'clcore.nn.methods.pairs'

local function renameTemplates(module)
   if not module.templates then return end
   module.weight, module.gradWeight = module.templates, module.gradTemplates
   -- `bias` was a second name for `diagCov`.
   module.templates, module.gradTemplates, module.bias, module.gradBias = nil, nil, nil, nil
end

return {
   Euclidean = {
      replay = 'weight gradWeight diagCov',
      methods = euclidean,
      workspace = true,
      integers = 'converted',
      leftovers = '',
   },
   WeightedEuclidean = {
      replay = 'weight gradWeight diagCov gradDiagCov',
      methods = euclidean,
      workspace = true,
      integers = 'converted',
      leftovers = '',
      upgrade = renameTemplates,
   },
   Cosine = {
      replay = 'weight gradWeight _weight _weightNorm _inputNorm __norm _gradOutput _sum',
      integers = 'converted',
      leftovers = '',
   },
   CosineDistance = {
      replay = '',
      methods = pairwise.CosineDistance,
      workspace = true,
      integers = 'converted',
      leftovers = '',
   },
   PairwiseDistance = {
      replay = 'norm diff',
      methods = pairwise.PairwiseDistance,
      workspace = true,
      integers = 'converted',
      laterFields = {diff = later.empty},
   },
   Kmeans = {
      replay = 'weight gradWeight k dim scale loss clusterSampleCount _minIndx',
      methods = kmeans.methods,
      integers = 'converted',
      leftovers = '',
   },
}
