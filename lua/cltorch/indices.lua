-- Lets Torch7's host tensors take the indices and masks that are on the device, as the standalone host's do. Left to
-- itself, Torch7 answers `host[deviceMask]` with nil.

local elements = require 'clcore.elements'

local checkExactIndices = require('cltorch_native').internal.checkExactIndices
local isOnDevice = elements.isOnDevice

local function asIndices(indices, indexed, dimension)
   if torch.isTensor(indexed) and tonumber(dimension) then
      checkExactIndices(indices, indexed:size(dimension))
   end
   return indices:long()
end

local function asMask(tensor) return tensor:ne(0):byte() end

-- How to convert the argument, and its position. Without one it is the last, as a result may come first.
local takers = {
   index = {asIndices}, gather = {asIndices}, maskedSelect = {asMask},
   indexAdd = {asIndices, 3}, indexCopy = {asIndices, 3}, indexFill = {asIndices, 3}, scatter = {asIndices, 3},
   maskedCopy = {asMask, 2}, maskedFill = {asMask, 2},
}

local function accept(owner, name, convert, position)
   local plain = owner and rawget(owner, name)
   if not plain then return end
   owner[name] = function(...)
      local count = select('#', ...)
      local at = position or count
      if at == 0 or not isOnDevice((select(at, ...))) then return plain(...) end
      local arguments = {...}
      arguments[at] = convert(arguments[at], arguments[at - 2], arguments[at - 1])
      return plain(unpack(arguments, 1, count))
   end
end

local function acceptInBrackets(Tensor)
   local get, set = Tensor.__index__, Tensor.__newindex__
   function Tensor.__index__(tensor, key)
      if isOnDevice(key) then key = asMask(key) end
      return get(tensor, key)
   end
   function Tensor.__newindex__(tensor, key, value)
      if isOnDevice(key) then key = asMask(key) end
      if isOnDevice(value) then value = value:typeAs(tensor) end
      return set(tensor, key, value)
   end
end

if torch._standalone then return end

for _, Tensor in elements.classes 'host' do
   for name, taker in pairs(takers) do
      accept(Tensor, name, unpack(taker))
      accept(rawget(Tensor, 'torch'), name, unpack(taker))
   end
   acceptInBrackets(Tensor)
end
