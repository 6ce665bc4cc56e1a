-- The base classes, and the modules that hold others.

local bottle = require 'clcore.nn.methods.bottle'

-- Torch7's host code keeps the sizes of the last forward pass, which a pass on the device has not set.
local function forgetSizes(convert, module, typeName, ...)
   if typeName and module.inShape then module.inShape:zero() end
   return convert(module, typeName, ...)
end

return {
   -- A program that makes one of these three gives it methods of its own.
   Module = {},
   Criterion = {integers = 'converted'},
   Container = {helpers = 'rethrowErrors'},

   Sequential = {replay = 'modules'},
   Concat = {
      replay = 'modules dimension outputSize size',
      setsSizes = {outputSize = 'all', size = 'all'},
      integers = 'joined',
      laterFields = {outputSize = function() return torch.LongStorage() end},
   },
   DepthConcat = {
      replay = '',
      setsSizes = {outputSize = 'all', size = 'all'},
      helpers = 'windowNarrow',
      integers = 'joined',
   },
   ConcatTable = {replay = 'modules', integers = 'summed'},
   Parallel = {replay = 'modules inputDimension outputDimension totalOutputSize size', integers = 'joined'},
   ParallelTable = {replay = 'modules'},
   MapTable = {
      replay = 'modules module shared sharedparams',
      helpers = '_extend',
      upgrade = function(module)
         if type(module.shared) == 'table' then module.shared, module.sharedparams = true, module.shared end
      end,
   },
   Decorator = {replay = 'modules'},
   Bottle = {
      replay = 'modules nInputDim nOutputDim dimDelta inShape outShape',
      methods = bottle,
      torch7 = {type = forgetSizes},
   },
   DontCast = {replay = 'modules castin castout moduleType _type _input _gradOutput', leftovers = ''},
   NaN = {replay = 'modules id', helpers = 'recursiveIsNaN parameters'},

   -- It times its module, and prints.
   Profile = {},
   -- These switch devices, or talk to other processes.
   GPU = {},
   DataParallelTable = {},
   DistributedDataParallel = {},
}
