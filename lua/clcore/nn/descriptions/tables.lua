-- The modules that take or give tables.

local common = require 'clcore.nn.common'
local later = require 'clcore.nn.descriptions.later'
local tables = require 'clcore.nn.methods.tables'

-- Torch7's host code needs this one to stay a ByteTensor, and makes it anew.
local function dropMask(convert, module, ...)
   module.maskByteTensor = nil
   return convert(module, ...)
end

-- `items`, a tensor or nested tables of them, with each in the class of its gradient; and those of the `buffers` that
-- are of that class too.
local function likeGradients(items, gradients, buffers)
   if torch.isTensor(items) and torch.isTensor(gradients) then
      local class = getmetatable(gradients)
      return common.cast(items, class), getmetatable(buffers) == class and buffers or nil
   end
   if torch.type(items) ~= 'table' or torch.type(gradients) ~= 'table' then return items, buffers end
   local cast, kept = {}, torch.type(buffers) == 'table' and buffers or {}
   for key, item in pairs(items) do cast[key], kept[key] = likeGradients(item, gradients[key], kept[key]) end
   return cast, kept
end

-- Torch7 gives each gradient the type of its item, which would cut the fractions from the gradient of integers.
local function keepGradientType(pass, module, input, gradOutput)
   if not common.isOnDevice(common.firstTensor(gradOutput)) then return pass(module, input, gradOutput) end
   local index = module.index
   if type(index) == 'number' and index < 0 then index = #input + index + 1 end
   return pass(module, (likeGradients(input, {[index] = gradOutput}, module.gradInput)), gradOutput)
end

return {
   CAddTable = {replay = 'inplace', methods = tables.CAddTable, integers = 'kept'},
   CSubTable = {replay = '', integers = 'kept'},
   CMulTable = {replay = '', methods = tables.CMulTable, integers = 'kept'},
   CDivTable = {replay = '', integers = 'converted'},
   CMaxTable = {
      replay = 'maxIdx',
      methods = tables.CMaxTable,
      workspace = true,
      torch7 = {type = dropMask},
      integers = 'kept',
      laterFields = {mask = later.empty, maxVals = later.empty, gradMaxVals = later.empty},
      leftovers = '',
   },
   CMinTable = {
      replay = 'minIdx',
      methods = tables.CMinTable,
      workspace = true,
      torch7 = {type = dropMask},
      integers = 'kept',
      laterFields = {mask = later.empty, minVals = later.empty, gradMaxVals = later.empty},
      leftovers = '',
   },
   CAddTensorTable = {replay = '', integers = 'converted'},
   JoinTable = {
      replay = 'dimension nInputDims size',
      setsSizes = {size = 'all'},
      helpers = '_getPositiveDimension',
      integers = 'kept',
   },
   SplitTable = {replay = 'dimension nInputDims', helpers = '_getPositiveDimension', integers = 'passed'},
   SelectTable = {replay = 'index', torch7 = {updateGradInput = keepGradientType}},
   NarrowTable = {replay = 'offset length'},
   FlattenTable = {replay = 'input_map', compares = 'output gradInput', leftovers = ''},
   ZipTable = {replay = ''},
   ZipTableOneToMany = {replay = 'gradInputEl'},
   MixtureTable = {
      replay = [[dim dimG table size size2 batchSize backwardSetup _gaterView _expert _expertView _expert2 _expertView2
         _sum]],
      integers = 'converted',
      leftovers = '',
   },
   CriterionTable = {replay = 'criterion', integers = 'converted', upgrade = later.addOutput},
   DotProduct = {replay = 'buffer'},
   MM = {replay = 'transA transB'},
   MV = {replay = 'trans'},
}
