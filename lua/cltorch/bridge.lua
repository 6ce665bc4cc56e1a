-- What the native library asks of the host, through Torch's public API alone.

local ffi = require 'ffi'
local elements = require 'cltorch.elements'

local bridge = {}

local tensorTypes, storageTypes = {}, {}
for number, element in ipairs(elements.all) do
   tensorTypes['torch.' .. element.host .. 'Tensor'] = number - 1
   storageTypes['torch.' .. element.host .. 'Storage'] = number - 1
end

local function memoryOf(storage)
   local size = storage and storage:size() or 0
   return size > 0 and tonumber(ffi.cast('uintptr_t', storage:data())) or 0, size
end

--- For a CPU storage: its type, address and length. For a CPU tensor: also its offset, sizes and strides.
function bridge.describe(object)
   local name = torch.typename(object)
   if storageTypes[name] then return storageTypes[name], memoryOf(object) end
   if not tensorTypes[name] then return end
   local rank, address, length = object:dim(), memoryOf(object:storage())
   local numbers = {tensorTypes[name], address, length, object:storageOffset() - 1}
   for dim = 1, rank do numbers[4 + dim] = object:size(dim) end
   for dim = 1, rank do numbers[4 + rank + dim] = object:stride(dim) end
   return unpack(numbers)
end

function bridge.longStorage(...)
   return torch.LongStorage{...}
end

function bridge.resize(tensor, ...)
   tensor:resize(bridge.longStorage(...))
end

return bridge
