-- Spreads a parameter over an input, and sums a gradient back into the parameter's shape.

local common = require 'clcore.nn.common'
local innerProducts = require 'clcore.nn.methods.innerProducts'

local broadcast = {}

-- `parameter` with one size for each dimension of `tensor`: its own sizes if they fit, else one sample's.
local function aligned(parameter, tensor)
   if parameter:nElement() == tensor:nElement() then return parameter:viewAs(tensor) end
   if parameter:dim() == tensor:dim() then return parameter end
   local size = tensor:size()
   size[1] = 1
   if parameter:nElement() * tensor:size(1) ~= tensor:nElement() then
      local extra = tensor:dim() - parameter:dim()
      for dim = 1, tensor:dim() do size[dim] = dim > extra and parameter:size(dim - extra) or 1 end
   end
   return parameter:view(size)
end

function broadcast.over(parameter, tensor)
   return aligned(parameter, tensor):expandAs(tensor)
end

-- The gradient's sizes, with neighbours merged if both are summed over or neither is; and the set of the summed ones.
local function mergedSizes(target, gradient)
   local sizes, isSummed = {}, {}
   for dim = 1, gradient:dim() do
      local size, sums = gradient:size(dim), target:size(dim) ~= gradient:size(dim)
      if sizes[1] and (size == 1 or sums == isSummed[#sizes]) then
         sizes[#sizes] = sizes[#sizes] * size
      else
         sizes[#sizes + 1], isSummed[#sizes + 1] = size, sums
      end
   end
   return sizes, isSummed
end

-- The last dimensions go first: they are the quickest to sum, and in a batch of images they leave the least.
local function addSums(target, scale, gradient, sizes, isSummed)
   gradient = gradient:contiguous():view(unpack(sizes))
   for dim = #sizes, 1, -1 do
      if isSummed[dim] then gradient = gradient:sum(dim) end
   end
   target:add(scale or 1, gradient:viewAs(target))
end

function broadcast.accumulate(gradParameter, scale, gradient)
   local target = aligned(gradParameter, gradient)
   addSums(target, scale, gradient, mergedSizes(target, gradient))
end

-- Likewise for the product of two tensors. Where it can, a device multiplies as it makes the first sums.
function broadcast.accumulateProduct(module, gradParameter, scale, input, gradOutput)
   local target = aligned(gradParameter, input)
   local sizes, isSummed = mergedSizes(target, input)
   local dim = isSummed[#sizes] and #sizes or #sizes == 2 and 1
   local products
   if dim and common.isOnDevice(input) and getmetatable(input) == getmetatable(gradOutput) then
      local function matrix(tensor) return tensor:contiguous():view(-1, sizes[#sizes]) end
      products = innerProducts(matrix(input), matrix(gradOutput), dim == #sizes and 2 or 1)
      sizes[dim], isSummed[dim] = 1, false
   else
      products = common.temporary(module, 'products', getmetatable(gradOutput)):cmul(input, gradOutput)
   end
   addSums(target, scale, products, sizes, isSummed)
end

-- updateGradInput of a module that only shifts its input.
function broadcast.passGradient(module, _, gradOutput)
   return module.gradInput and module.gradInput:resizeAs(gradOutput):copy(gradOutput)
end

return broadcast
