-- Teaches the host's CPU classes about ClTensor: `:cl()`, and `copy` from the device.

local bridge = require 'cltorch.bridge'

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

-- The native library does not know half precision, so those copies go by way of floats.
local function connectHalf(kind)
   local Half, Cl = torch.getmetatable('torch.Half' .. kind), torch.getmetatable('torch.Cl' .. kind)
   if not Half or wrappers[Half.copy] then return end
   for class, otherName in pairs{[Half] = 'torch.Cl' .. kind, [Cl] = 'torch.Half' .. kind} do
      local plain = class.copy
      function class.copy(destination, source)
         if torch.typename(source) == otherName then source = torch['Float' .. kind](source:size()):copy(source) end
         return plain(destination, source)
      end
      wrappers[class.copy] = true
   end
   if kind == 'Tensor' then
      Half.cl = toCl
      function Cl:half() return self:type 'torch.HalfTensor' end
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
   connectHalf 'Tensor'
   connectHalf 'Storage'
end

return interop
