-- Teaches the host's CPU classes about ClTensor: `:cl()`, and `copy` from the device.

local bridge = require 'cltorch.bridge'
local whenLoaded = require 'cltorch.whenLoaded'

local interop = {}

local wrappers = setmetatable({}, {__mode = 'k'})

local function wrapCopy(class, sourceName)
   local plain = class.copy
   if wrappers[plain] then return end
   local function copy(destination, source, ...)
      if torch.typename(source) ~= sourceName then return plain(destination, source, ...) end
      source:__copyTo(destination)
      return destination
   end
   wrappers[copy], class.copy = true, copy
end

local function toCl(tensor)
   return tensor:type 'torch.ClTensor'
end

-- The native library knows neither half precision nor CUDA, so those copies go by way of floats on the host.
local function connectByFloats(element, kind)
   local foreignName, ownName = 'torch.' .. element .. kind, 'torch.Cl' .. kind
   local Foreign, Own = torch.getmetatable(foreignName), torch.getmetatable(ownName)
   if not Foreign or Foreign == Own or wrappers[Foreign.copy] then return end
   for class, otherName in pairs{[Foreign] = ownName, [Own] = foreignName} do
      local plain = class.copy
      function class.copy(destination, source, ...)
         if torch.typename(source) == otherName then source = torch['Float' .. kind](source:size()):copy(source) end
         return plain(destination, source, ...)
      end
      wrappers[class.copy] = true
   end
   if kind == 'Tensor' then
      Foreign.cl = toCl
      Own[element:lower()] = function(self) return self:type(foreignName) end
   end
end

--- May be called again after another package has replaced `copy`.
function interop.connect()
   torch.ClTensor.cl = toCl
   for _, element in ipairs(bridge.elements) do
      local Tensor = torch.getmetatable('torch.' .. element .. 'Tensor')
      Tensor.cl = toCl
      wrapCopy(Tensor, 'torch.ClTensor')
      wrapCopy(torch.getmetatable('torch.' .. element .. 'Storage'), 'torch.ClStorage')
   end
   for _, element in ipairs{'Half', 'Cuda'} do
      connectByFloats(element, 'Tensor')
      connectByFloats(element, 'Storage')
   end
end

-- cutorch replaces the CPU classes' `copy` outright, so they are connected again when it has loaded.
whenLoaded('cutorch', interop.connect)

return interop
