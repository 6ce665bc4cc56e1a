-- Looks at values alike, whether they are Torch's own or stand-ins for what a file holds.
--
-- A stand-in is a table of an object's fields, whose metatable names its class. That of a tensor has `sizes`,
-- `strides`, `offset` and `storage`; that of a storage has `length`, and `load()` to read its numbers.

local objects = {}

local ELEMENTS = {Byte = 1, Char = 1, Short = 2, Int = 4, Long = 8, Half = 2, Float = 4, Double = 8}

--- Makes `fields` stand in for an object. It finds its methods in `methods`, if that is given.
function objects.standIn(fields, className, version, methods)
   return setmetatable(fields, {standsFor = className, version = version, __index = methods})
end

--- For a stand-in, the name of its class and that class's version.
function objects.standsFor(value)
   local meta = type(value) == 'table' and getmetatable(value)
   if type(meta) == 'table' then return rawget(meta, 'standsFor'), rawget(meta, 'version') end
end

--- Nil for a plain table or value.
function objects.className(value)
   return objects.standsFor(value) or torch.typename(value) or nil
end

--- For a class such as 'torch.CudaHalfTensor': 'Tensor' or 'Storage', the host's element type, and its size in bytes.
function objects.numericClass(className)
   local prefix, kind = (className or ''):match '^torch%.(%a+)(Tensor)$'
   if not prefix then prefix, kind = (className or ''):match '^torch%.(%a+)(Storage)$' end
   local element = prefix and (prefix:match '^Cuda(.*)' or prefix:match '^Cl(.*)' or prefix)
   if element == '' then element = 'Float' end
   if ELEMENTS[element] then return kind, element, ELEMENTS[element] end
end

function objects.isTensor(value)
   return objects.numericClass(objects.className(value)) == 'Tensor'
end

--- A tensor as `{sizes, strides, offset, storage}`, and what tells its storage from every other.
function objects.layout(tensor)
   if objects.standsFor(tensor) then return tensor, tensor.storage end
   if tensor:dim() == 0 then return {sizes = {}, strides = {}, offset = 1} end
   local storage = tensor:storage()
   local layout = {sizes = tensor:size():totable(), strides = tensor:stride():totable(), storage = storage}
   layout.offset = tensor:storageOffset()
   return layout, torch.pointer(storage)
end

function objects.count(tensor)
   local sizes = objects.layout(tensor).sizes
   local count = math.min(#sizes, 1)
   for _, size in ipairs(sizes) do count = count * size end
   return count
end

--- A string that is the same for tensors which begin at the same element and have equally many.
function objects.identity(tensor)
   local layout, storage = objects.layout(tensor)
   return ('%s %.0f %.0f'):format(type(storage) == 'number' and ('%.0f'):format(storage) or ('%p'):format(storage),
      layout.offset, objects.count(tensor))
end

function objects.sizeText(tensor)
   local sizes = objects.layout(tensor).sizes
   return #sizes == 0 and 'empty' or table.concat(sizes, 'x')
end

local RANKS = {number = 1, string = 2, boolean = 3}

--- A table's keys: numbers, then strings, each in order, and then the rest.
function objects.sortedKeys(entries)
   local keys = {}
   for key in next, entries do keys[#keys + 1] = key end
   table.sort(keys, function(a, b)
      local first, second = RANKS[type(a)] or 4, RANKS[type(b)] or 4
      if first ~= second then return first < second end
      return first <= 2 and a < b
   end)
   return keys
end

return objects
