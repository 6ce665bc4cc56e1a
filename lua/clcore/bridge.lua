-- What the native library asks of Torch, through its public API alone.

local ffi = require 'ffi'
local elements = require 'clcore.elements'

local bridge = {}

local tensorTypes, storageTypes = {}, {}
for number, element in ipairs(elements.all) do
   tensorTypes['torch.' .. element.host .. 'Tensor'] = number - 1
   storageTypes['torch.' .. element.host .. 'Storage'] = number - 1
end

-- Torch7's Long is C's, which has 4 bytes on Windows and on 32-bit systems. Its number then follows all the others.
local LONG, NARROW_LONG = storageTypes['torch.LongStorage'], #elements.all

local function memoryOf(element, storage)
   local size = storage and storage:size() or 0
   if size == 0 then return element, 0, 0 end
   if element == LONG and storage:elementSize() == 4 then element = NARROW_LONG end
   return element, tonumber(ffi.cast('uintptr_t', storage:data())), size
end

--- For a CPU storage: its type, address and length. For a CPU tensor: also its offset, sizes and strides.
function bridge.describe(object)
   local name = torch.typename(object)
   if storageTypes[name] then return memoryOf(storageTypes[name], object) end
   if not tensorTypes[name] then return end
   local rank, element, address, length = object:dim(), memoryOf(tensorTypes[name], object:storage())
   local numbers = {element, address, length, object:storageOffset() - 1}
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
