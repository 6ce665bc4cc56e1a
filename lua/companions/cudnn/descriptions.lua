-- The descriptions of cudnn's classes: see lua/clcore/nn/descriptions. The fields of their parents in nn are implied.

local PLAIN = {replay = ''}
local WITH_MODE = {replay = 'mode'}
local SOFTMAX = {replay = 'mode algorithm ssm'}
local GROUPED = {replay = 'groups'}

return {
   SpatialConvolution = GROUPED,
   SpatialDilatedConvolution = GROUPED,
   SpatialFullConvolution = GROUPED,
   VolumetricConvolution = GROUPED,
   VolumetricDilatedConvolution = GROUPED,
   VolumetricFullConvolution = GROUPED,
   TemporalConvolution = {replay = 'kH dH padH'},

   SpatialMaxPooling = {replay = 'mode iSize kT'},
   SpatialAveragePooling = {replay = 'mode iSize kT', helpers = 'resolveFields'},
   VolumetricMaxPooling = {replay = 'mode iSize kT'},
   VolumetricAveragePooling = {
      replay = 'mode iSize padT padW padH ceil_mode count_include_pad',
      helpers = 'resolveFields',
   },

   ReLU = WITH_MODE,
   Tanh = {replay = 'mode inplace'},
   Sigmoid = {replay = 'mode inplace'},
   ClippedReLU = {replay = 'mode ceiling'},
   SoftMax = SOFTMAX,
   LogSoftMax = SOFTMAX,
   SpatialSoftMax = SOFTMAX,
   SpatialLogSoftMax = SOFTMAX,
   VolumetricSoftMax = SOFTMAX,
   VolumetricLogSoftMax = SOFTMAX,

   BatchNormalization = WITH_MODE,
   SpatialBatchNormalization = WITH_MODE,
   VolumetricBatchNormalization = WITH_MODE,
   SpatialCrossMapLRN = {replay = 'K', helpers = 'resolveFields'},
   SpatialDivisiveNormalization = {replay = 'size alpha beta K _workspace'},

   SpatialCrossEntropyCriterion = {replay = 'slsm nll sizeAverage'},
   VolumetricCrossEntropyCriterion = {replay = 'scec'},

   RNN = {
      replay = [[weight gradWeight inputSize hiddenSize numLayers numDirections bidirectional mode inputMode batchFirst
         dropout train rememberStates hiddenInput cellInput hiddenOutput cellOutput gradHiddenInput gradCellInput
         gradHiddenOutput gradCellOutput datatype seed _isReset _workspace]],
   },
   RNNReLU = PLAIN,
   RNNTanh = PLAIN,
   LSTM = PLAIN,
   GRU = PLAIN,
   BLSTM = PLAIN,
   BGRU = PLAIN,
}
