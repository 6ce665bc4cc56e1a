-- What many modules have in common.
local common = {}

function common.sizeText(tensor)
   return tensor:dim() == 0 and 'empty' or table.concat(tensor:size():totable(), 'x')
end

-- Raises an error that starts with the module's class.
function common.fail(module, format, ...)
   error(torch.type(module) .. ': ' .. format:format(...), 0)
end

-- The length of an input that must be a table.
function common.count(module, input)
   local count = #input
   if type(count) ~= 'number' then
      common.fail(module, 'expected a table of tensors, got one tensor of size %s', common.sizeText(input))
   end
   return count
end

-- Sizes given as numbers or as one LongStorage.
function common.sizes(first, ...)
   return torch.LongStorage(torch.isStorage(first) and first:totable() or {first, ...})
end

-- The dimension of `input` that `dim` means: negative ones count from the end, and positive ones move up by one
-- when the input has a batch dimension before its `nInputDims`.
function common.dimension(input, dim, nInputDims)
   dim = tonumber(dim) or dim
   if dim < 0 then return input:dim() + dim + 1 end
   return nInputDims and input:dim() == nInputDims + 1 and dim + 1 or dim
end

-- Drops the items of `list` after the first `length`.
function common.truncate(list, length)
   for i = #list, length + 1, -1 do list[i] = nil end
   return list
end

-- list[i], made like `like` if it is not there yet.
function common.slot(list, i, like)
   local tensor = list[i]
   if not tensor then
      tensor = like.new()
      list[i] = tensor
   end
   return tensor
end

-- A vector as a matrix of one row; anything else as it is.
function common.rows(tensor)
   return tensor:dim() == 1 and nn.utils.addSingletonDimension(tensor) or tensor
end

-- A view of `tensor` in the given size, which has one more dimension, `dim`, along which it repeats.
function common.repeated(tensor, dim, size)
   return nn.utils.addSingletonDimension(tensor, dim):expand(size)
end

-- result = -1 where `tensor` is negative, and 1 elsewhere.
function common.signs(result, tensor)
   return result:resizeAs(tensor):fill(1):maskedFill(tensor:lt(0), -1)
end

-- Zeros of the type and size of `like`: `kept`, the result of an earlier call, if that still fits.
function common.zeros(kept, like)
   local fits = getmetatable(kept) == getmetatable(like) and kept:isSameSizeAs(like)
   return fits and kept or like.new():resizeAs(like):zero()
end

-- updateGradInput of a module whose output has no gradient by its input.
function common.noGradient(module, input)
   module.gradInput = module.gradInput and common.zeros(module.gradInput, input)
   return module.gradInput
end

-- Gives a module `weight`, `bias` and their gradients; either size may be nil.
function common.allocate(module, weightSize, biasSize)
   if weightSize then
      module.weight = torch.Tensor(torch.LongStorage(weightSize))
      module.gradWeight = torch.Tensor(module.weight:size()):zero()
   end
   if biasSize then
      module.bias = torch.Tensor(torch.LongStorage(biasSize))
      module.gradBias = torch.Tensor(module.bias:size()):zero()
   end
end

-- The bound of a uniform draw with deviation `stdv`, or else 1 / sqrt(fanIn).
function common.initialBound(fanIn, stdv)
   return stdv and stdv * math.sqrt(3) or 1 / math.sqrt(fanIn)
end

-- Draws the weight and then the bias.
function common.resetUniform(module, fanIn, stdv)
   local bound = common.initialBound(fanIn, stdv)
   if module.weight then module.weight:uniform(-bound, bound) end
   if module.bias then module.bias:uniform(-bound, bound) end
   return module
end

function common.noBias(module)
   module.bias, module.gradBias = nil, nil
   return module
end

function common.setNumInputDims(module, count)
   module.numInputDims = count
   return module
end

-- Makes a method that sets one field and returns the module.
function common.setter(field, value)
   return function(module)
      module[field] = value
      return module
   end
end

-- Declares fields that the class makes on demand, so that clearState and a change of type drop them.
function common.scratch(class, ...)
   local fields, clearState, convert = {...}, class.clearState, class.type
   local function drop(module)
      for _, field in ipairs(fields) do module[field] = nil end
      return module
   end
   function class:clearState()
      return clearState(drop(self))
   end
   function class:type(typeName, converted)
      if typeName and torch.getmetatable(typeName) ~= torch.getmetatable(self._type) then drop(self) end
      return convert(self, typeName, converted)
   end
end

common.isOnDevice = require('clcore.elements').isOnDevice

-- A tensor, or the first of nested lists of them.
function common.firstTensor(value)
   while type(value) == 'table' do value = value[1] end
   return value
end

-- `tensor` if it is of that class, and otherwise a copy that is.
function common.cast(tensor, class)
   if getmetatable(tensor) == class then return tensor end
   return tensor:dim() == 0 and class.new() or class.new():resize(tensor:size()):copy(tensor)
end

-- The class of 64-bit integers that is where `like` is.
function common.longClass(like)
   return torch.getmetatable(common.isOnDevice(like) and 'torch.ClLongTensor' or 'torch.LongTensor')
end

-- Torch keeps indices in LongTensors. They stay on the device, and beside a ClTensor they are floats too.
function common.indexClass(like)
   local floats = torch.getmetatable 'torch.ClTensor'
   return getmetatable(like) == floats and floats or common.longClass(like)
end

-- module[field] as a tensor of a class. It replaces whatever else was there, such as a LongTensor on the host.
function common.buffer(module, field, class)
   if getmetatable(module[field]) ~= class then module[field] = class.new() end
   return module[field]
end

-- A tensor of a class that the module keeps for its passes. Its class's description must have `workspace`.
function common.temporary(module, name, class)
   module._workspace = module._workspace or {}
   return common.buffer(module._workspace, name, class)
end

-- module[field] as a tensor fit to hold indices into `like`.
function common.indexBuffer(module, field, like)
   return common.buffer(module, field, common.indexClass(like))
end

-- `given`, a tensor or a number, as indices into `like`; module[field] holds the copy if one is needed.
function common.indices(module, field, given, like)
   local class = common.longClass(like)
   if getmetatable(given) == class or common.isOnDevice(given) and common.isOnDevice(like) then return given end
   local buffer = common.buffer(module, field, class)
   if tonumber(given) then return buffer:resize(1):fill(given) end
   return buffer:resize(given:size()):copy(given)
end

return common
