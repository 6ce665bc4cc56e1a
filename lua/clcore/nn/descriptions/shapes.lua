-- The modules that only move values about.

local later = require 'clcore.nn.descriptions.later'
local selection = require 'clcore.nn.methods.selection'

-- Torch7's method fails once a backward pass has made gradInput a table.
local function convertSelection(convert, module, typeName, ...)
   if typeName and type(module.gradInput) == 'table' then module.gradInput = module._gradBuffer.new() end
   return convert(module, typeName, ...)
end

return {
   Identity = {replay = ''},
   Contiguous = {replay = '', integers = 'kept'},
   Copy = {replay = 'passThrough'},
   View = {replay = 'size numElements numInputDims', integers = 'kept', upgrade = later.addOutput},
   Reshape = {
      replay = 'size batchsize nelement batchMode _input _gradOutput',
      setsSizes = {batchsize = 1},
      integers = 'kept',
      laterFields = {batchsize = function(module) return torch.LongStorage{0, unpack(module.size:totable())} end},
   },
   Collapse = {replay = 'nInputDim _input', integers = 'kept'},
   Convert = {
      replay = [[modules converter transposition inputShape outputShape nInputDim batchMode inputBatchDim outputBatchDim
         _type _input _gradInput __input __output __gradInput __gradOutput]],
      helpers = 'buildConverter transpose findAxis',
   },
   Narrow = {replay = 'dimension index length', integers = 'kept'},
   Select = {replay = 'dimension index', integers = 'kept'},
   Index = {
      replay = 'dimension _indices',
      integers = 'indexed',
      upgrade = function(module) module.gradInput[2] = module.gradInput[2] or module.output.new() end,
   },
   MaskedSelect = {
      replay = '',
      methods = selection.MaskedSelect,
      torch7 = {type = convertSelection},
      integers = 'indexed',
   },
   Transpose = {replay = 'permutations numInputDims', integers = 'kept'},
   Squeeze = {replay = 'dim numInputDims', integers = 'kept'},
   Unsqueeze = {replay = 'pos numInputDims', helpers = '_getActualPosition', integers = 'kept'},
   Replicate = {replay = 'nfeatures dim ndim', integers = 'kept', laterFields = {dim = 1}},
   Padding = {replay = 'dim pad nInputDim value index outputSize', integers = 'padded', laterFields = {index = 1}},
   PixelShuffle = {
      replay = 'upscaleFactor upscaleFactorSquared _intermediateShape _outShape outShape _shuffleOut _shuffleIn',
      integers = 'kept',
   },
}
