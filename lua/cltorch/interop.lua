-- Connects the device's classes with the others: `:cl()`, `:clHalf()` and the like, and `copy` from the device.

local elements = require 'clcore.elements'
local whenLoaded = require 'cltorch.whenLoaded'

local interop = {}

local wrappers = setmetatable({}, {__mode = 'k'})

-- Has `class.copy` hand a source whose metatable is in `sources` to `copyFrom(destination, source, plainCopy)`.
local function wrapCopy(class, sources, copyFrom)
   local plain = class.copy
   if wrappers[plain] then return end
   local function copy(destination, source, ...)
      if not sources[getmetatable(source)] then return plain(destination, source, ...) end
      copyFrom(destination, source, plain)
      return destination
   end
   wrappers[copy], class.copy = true, copy
end

local function download(destination, source)
   source:__copyTo(destination)
end

local function copyAsync(destination, source)
   return destination:copy(source)
end

local function addConversions(Tensor)
   for _, element in ipairs(elements.all) do
      local name = 'torch.' .. element.device .. 'Tensor'
      Tensor[element.method] = function(self) return self:type(name) end
   end
end

-- The native library does not know CUDA's memory, so copies to and from a real CudaTensor go by way of the host.
local function connectCuda(kind, deviceClasses)
   local Cuda = torch.getmetatable('torch.Cuda' .. kind)
   if not Cuda or deviceClasses[Cuda] then return end
   local function throughHost(destination, source, plain)
      plain(destination, torch['Float' .. kind](source:size()):copy(source))
   end
   wrapCopy(Cuda, deviceClasses, throughHost)
   for class in pairs(deviceClasses) do
      wrapCopy(class, {[Cuda] = true}, throughHost)
      if kind == 'Tensor' then class.cuda = function(self) return self:type 'torch.CudaTensor' end end
   end
   if kind == 'Tensor' then addConversions(Cuda) end
end

--- May be called again after another package has replaced `copy`.
function interop.connect()
   for _, Tensor in elements.classes 'device' do addConversions(Tensor) end
   for element, Tensor in elements.classes 'host' do
      addConversions(Tensor)
      wrapCopy(Tensor, elements.ofDeviceTensor, download)
      wrapCopy(torch.getmetatable('torch.' .. element.host .. 'Storage'), elements.ofDeviceStorage, download)
      Tensor.copyAsync = rawget(Tensor, 'copyAsync') or copyAsync
   end
   connectCuda('Tensor', elements.ofDeviceTensor)
   connectCuda('Storage', elements.ofDeviceStorage)
end

-- cutorch replaces the CPU classes' `copy` outright, so they are connected again when it has loaded.
whenLoaded('cutorch', interop.connect)

return interop
