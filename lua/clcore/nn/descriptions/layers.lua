-- The dense and recurrent layers, and the other simple ones.

local affine = require 'clcore.nn.methods.affine'
local linear = require 'clcore.nn.methods.linear'
local selection = require 'clcore.nn.methods.selection'

local PARAMETERS = 'weight bias gradWeight gradBias '
local DROPOUT = 'p train stochastic_inference noise '

return {
   Linear = {replay = PARAMETERS .. 'addBuffer', helpers = 'updateAddBuffer', methods = linear.Linear},
   Bilinear = {
      replay = PARAMETERS .. 'buff1 buff2',
      helpers = '__assertInput __assertInputGradOutput',
      integers = 'converted',
   },
   PartialLinear = {
      replay = 'network partition bias gradBias _columns',
      methods = linear.PartialLinear,
      leftovers = '',
      indices = 'allcolumns partition',
   },
   Maxout = {replay = ''},
   Add = {
      replay = 'bias gradBias',
      methods = affine.Add,
      leftovers = '',
      laterFields = {_ones = function(module) return module.bias.new(1):fill(1) end},
   },
   Mul = {replay = 'weight gradWeight', methods = affine.Mul, workspace = true},
   CAdd = {replay = 'bias gradBias', methods = affine.Add, integers = 'converted', leftovers = ''},
   CMul = {
      replay = 'weight gradWeight',
      methods = affine.Mul,
      workspace = true,
      integers = 'converted',
      leftovers = '',
      laterFields = {size = function(module) return module.weight:size() end},
   },
   AddConstant = {replay = 'constant_scalar inplace', integers = 'converted', laterFields = {inplace = false}},
   MulConstant = {replay = 'constant_scalar inplace', integers = 'converted', laterFields = {inplace = false}},
   Constant = {replay = 'value nInputDim'},
   GradientReversal = {replay = 'lambda', integers = 'kept', laterFields = {lambda = 1}},
   ZeroGrad = {replay = '', integers = 'kept'},
   L1Penalty = {replay = 'l1weight sizeAverage provideOutput loss', laterFields = {provideOutput = true}},
   Sum = {replay = 'dimension nInputDims sizeAverage squeeze _gradOutput', helpers = '_getPositiveDimension'},
   Mean = {replay = '', laterFields = {sizeAverage = true}},
   Max = {replay = 'dimension nInputDims _output _indices', methods = selection.Max, leftovers = ''},
   Min = {replay = 'dimension nInputDims _output _indices', methods = selection.Min, leftovers = ''},
   Dropout = {replay = DROPOUT .. 'v2 inplace', integers = 'converted'},
   SpatialDropout = {replay = DROPOUT},
   VolumetricDropout = {replay = DROPOUT},
   -- It draws from the host's generator.
   WhiteNoise = {},
   -- It prints.
   PrintSize = {},

   ClRecurrent = {replay = PARAMETERS .. 'input_dim hidden_dim gates states remember_states gradCellOutput _workspace'},
   ClRNN = {replay = ''},
   ClGRU = {replay = ''},
   ClLSTM = {replay = ''},
}
