-- Brings modules that an older nn saved up to date as they are read. clnn applies this file to Torch7's nn as well, so
-- it uses nothing else of the standalone host.

-- Fields that came later, with the values that do what the class did before. A function computes one from the module.
local function empty(module) return module.output.new() end
local function emptyGradient(criterion) return criterion.gradInput.new() end
local function padding(module) return module.padding or 0 end
local function sizes() return torch.LongStorage() end

local CONVOLUTION = {dW = 1, dH = 1, padW = padding, padH = padding}
local VOLUME = {padT = 0, padW = 0, padH = 0}
local OUT_OF_PLACE = {inplace = false}

local LATER_FIELDS = {
   Add = {_ones = function(module) return module.bias.new(1):fill(1) end},
   AddConstant = OUT_OF_PLACE,
   ClassNLLCriterion = {
      ignoreIndex = -100,
      output_tensor = function(criterion) return criterion.gradInput.new(1):zero() end,
      total_weight_tensor = function(criterion) return criterion.gradInput.new(1):fill(1) end,
      target = function() return torch.LongTensor{0} end,
   },
   CMaxTable = {mask = empty, maxVals = empty, gradMaxVals = empty},
   CMinTable = {mask = empty, minVals = empty, gradMaxVals = empty},
   CMul = {size = function(module) return module.weight:size() end},
   Concat = {outputSize = sizes},
   CosineEmbeddingCriterion = {sizeAverage = true},
   CrossEntropyCriterion = {
      sizeAverage = function(criterion) return criterion.nll.sizeAverage end,
      oldSizeAverage = function(criterion) return criterion.nll.sizeAverage end,
   },
   ELU = OUT_OF_PLACE,
   GradientReversal = {lambda = 1},
   HardTanh = {min_val = -1, max_val = 1, inplace = false},
   HingeEmbeddingCriterion = {sizeAverage = true},
   L1Penalty = {provideOutput = true},
   LookupTable = {paddingValue = 0},
   MarginCriterion = {sizeAverage = true},
   MarginRankingCriterion = {sizeAverage = false},
   Mean = {sizeAverage = true},
   MulConstant = OUT_OF_PLACE,
   MultiLabelMarginCriterion = {isTarget = emptyGradient},
   MultiMarginCriterion = {p = 1, margin = 1},
   Padding = {index = 1},
   PairwiseDistance = {diff = empty},
   Replicate = {dim = 1},
   Reshape = {batchsize = function(module) return torch.LongStorage{0, unpack(module.size:totable())} end},
   SoftPlus = {beta = 1, threshold = 20},
   SparseLinear = {doGradInput = false, sparseUpdate = 0, weightDecay = 0},
   SpatialAveragePooling = {padW = 0, padH = 0, ceil_mode = false, count_include_pad = true},
   SpatialConvolution = CONVOLUTION,
   SpatialConvolutionMM = CONVOLUTION,
   SpatialFullConvolution = {padW = 0, padH = 0, adjW = 0, adjH = 0},
   SpatialMaxPooling = {padW = 0, padH = 0, ceil_mode = false},
   Sqrt = {eps = 0},
   Threshold = OUT_OF_PLACE,
   VolumetricConvolution = VOLUME,
   VolumetricFullConvolution = {padT = 0, padW = 0, padH = 0, adjT = 0, adjW = 0, adjH = 0},
   VolumetricMaxPooling = {padT = 0, padW = 0, padH = 0, ceil_mode = false},
}

-- Fields that changed their name, shape or meaning. Each function leaves a module of today as it is.
local conversions = {}

function conversions.BatchNormalization(module)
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

function conversions.SpatialConvolution(module)
   module.padding = nil
end
conversions.SpatialConvolutionMM = conversions.SpatialConvolution

-- Some were saved with a kernel for each plane, of which nn read only as many numbers as there are planes.
function conversions.SpatialSubSampling(module)
   local weight = module.weight
   if weight:dim() > 1 then module.weight = weight:contiguous():view(-1):sub(1, module.nInputPlane):clone() end
end

function conversions.VolumetricFullConvolution(module)
   if not module.pT then return end
   module.padT, module.padW, module.padH = module.pT, module.pW, module.pH
   module.pT, module.pW, module.pH = nil, nil, nil
   -- The output planes came first.
   for _, name in ipairs{'weight', 'gradWeight'} do
      module[name] = module[name] and module[name]:transpose(1, 2):contiguous()
   end
end

function conversions.WeightedEuclidean(module)
   if not module.templates then return end
   module.weight, module.gradWeight = module.templates, module.gradTemplates
   -- `bias` was a second name for `diagCov`.
   module.templates, module.gradTemplates, module.bias, module.gradBias = nil, nil, nil, nil
end

function conversions.MapTable(module)
   if type(module.shared) == 'table' then module.shared, module.sharedparams = true, module.shared end
end

function conversions.MultiLabelSoftMarginCriterion(criterion)
   local inner = criterion.nll
   if not inner then return end
   criterion.sigmoid, criterion.weights, criterion.sizeAverage = criterion.lsm, inner.weights, inner.sizeAverage
   criterion.lsm, criterion.nll = nil, nil
end

function conversions.Index(module)
   module.gradInput[2] = module.gradInput[2] or module.output.new()
end

function conversions.SparseLinear(module)
   if torch.isTensor(module.gradInput) and not module.doGradInput then module.gradInput = {} end
end

-- These two had no tensors until they had run.
function conversions.View(module)
   module.output = module.output or torch.Tensor()
end
conversions.CriterionTable = conversions.View

local function upgrade(object)
   local class = getmetatable(object)
   while class do
      local name = (rawget(class, '__typename') or ''):match '^nn%.(.*)'
      for field, value in pairs(LATER_FIELDS[name] or {}) do
         if object[field] == nil then
            if type(value) == 'function' then value = value(object) end
            object[field] = value
         end
      end
      if conversions[name] then conversions[name](object) end
      class = getmetatable(class)
   end
end

-- Criteria have no `read` of their own, and are read as modules are.
local read = nn.Module.read
function nn.Module:read(file, version)
   read(self, file, version)
   upgrade(self)
   local sample = torch.isTensor(self.weight) and self.weight or self.output
   if not self._type and torch.isTensor(sample) then self._type = torch.type(sample) end
end

function nn.Criterion:read(file)
   read(self, file)
   upgrade(self)
end

-- Classes that nn has dropped. Each can only be read, and then turns into modules of today.
local function retired(name, successor)
   if torch.getmetatable(name) then return end
   torch.class(name, 'nn.Module', {}).read = function(self, file)
      read(self, file)
      local module = successor(self)
      for field in pairs(self) do self[field] = nil end
      for field, value in pairs(module) do self[field] = value end
      torch.setmetatable(self, torch.type(module))
      upgrade(self)
   end
end

-- These two took planes x height x width x samples.
local function withSamplesLast(old, module)
   local net = nn.Sequential():add(nn.Transpose({3, 4}, {2, 3}, {1, 2})):add(module)
   return net:add(nn.Transpose({1, 2}, {2, 3}, {3, 4})):type(torch.type(old.output))
end

retired('nn.SpatialConvolutionCUDA', function(old)
   local module = nn.SpatialConvolution(old.nInputPlane, old.nOutputPlane, old.kW, old.kH, old.dW, old.dH, old.padding)
   module:type(torch.type(old.weight)).weight:copy(old.weight:permute(4, 1, 2, 3))
   module.bias:copy(old.bias)
   return withSamplesLast(old, module)
end)

retired('nn.SpatialMaxPoolingCUDA', function(old)
   return withSamplesLast(old, nn.SpatialMaxPooling(old.kW, old.kH, old.dW, old.dH))
end)

retired('nn.VolumetricDeconvolution', function(old)
   local module = torch.factory('nn.VolumetricFullConvolution')()
   for field, value in pairs(old) do module[field] = value end
   return module
end)
