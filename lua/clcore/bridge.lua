-- What the native library asks of Torch, through its public API alone.

local ffi = require 'ffi'
local elements = require 'clcore.elements'
local newTable = require 'table.new'

local bridge = {}

local tensorTypes, storageTypes = {}, {}
for number, element in ipairs(elements.all) do
   tensorTypes['torch.' .. element.host .. 'Tensor'] = number - 1
   storageTypes['torch.' .. element.host .. 'Storage'] = number - 1
end

-- Torch7's Long is C's, which has 4 bytes on Windows and on 32-bit systems. Its number then follows all the others.
local LONG, NARROW_LONG = storageTypes['torch.LongStorage'], #elements.all

local Address = ffi.typeof 'uintptr_t'

-- By metatable, the number of a class's element type, and whether it is a class of storages.
local elementOf, isStorage = {}, {}

local function learnClass(object)
   local name, class = torch.typename(object), getmetatable(object)
   local element = storageTypes[name] or tensorTypes[name]
   if not element then return nil end
   if element == LONG and object:elementSize() == 4 then element = NARROW_LONG end
   elementOf[class], isStorage[class] = element, storageTypes[name] ~= nil
   return element
end

-- Methods are taken from the metatable, as Torch7 takes longer to find one on an object than to call it.
local function memoryOf(storage)
   local class = storage and getmetatable(storage)
   local length = class and class.size(storage) or 0
   if length == 0 then return 0, 0 end
   return tonumber(ffi.cast(Address, class.data(storage))), length
end

--- For a CPU storage: its type, address and length. For a CPU tensor: also its offset, sizes and strides.
function bridge.describe(object)
   local class = getmetatable(object)
   local element = elementOf[class] or learnClass(object)
   if not element then return end
   if isStorage[class] then return element, memoryOf(object) end
   local rank = class.dim(object)
   local numbers = newTable(4 + 2 * rank, 0)
   numbers[1], numbers[2], numbers[3] = element, memoryOf(class.storage(object))
   numbers[4] = class.storageOffset(object) - 1
   for dim = 1, rank do numbers[4 + dim] = class.size(object, dim) end
   for dim = 1, rank do numbers[4 + rank + dim] = class.stride(object, dim) end
   return unpack(numbers)
end

function bridge.longStorage(...)
   return torch.LongStorage{...}
end

function bridge.resize(tensor, ...)
   tensor:resize(bridge.longStorage(...))
end

return bridge
