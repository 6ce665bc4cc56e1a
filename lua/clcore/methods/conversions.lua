-- Conversions to other tensor types, to Lua tables and to FFI pointers.

local ffi = require 'ffi'
local elements = require 'clcore.elements'
local errors = require 'clcore.errors'

-- By the start of a class's name, the package that defines it.
local PACKAGES = {Cuda = 'cunn', Cl = 'clnn'}

local function convert(tensor, name)
   local own = torch.typename(tensor)
   if name == nil then return own end
   if name == own then return tensor end
   local class = type(name) == 'string' and name:find 'Tensor$' and torch.getmetatable(name)
   if not class then
      local package = PACKAGES[tostring(name):match '^torch%.(%u%l+)%a*Tensor$']
      local advice = package and (": require '%s' first"):format(package) or ''
      errors.raise('type: %s is not the name of a tensor type%s', tostring(name), advice)
   end
   -- Under the CUDA alias, a class has two names.
   if class == getmetatable(tensor) then return tensor end
   local converted = class.new()
   if tensor:nElement() > 0 then return converted:resize(tensor:size()):copy(tensor) end
   return tensor:__isPoint() and converted:resize(1):copy(tensor) or converted
end

-- Libraries compare `data()` to find shared weights. Device memory has no address, so this is a boxed integer, which
-- the FFI refuses to use as a pointer. The multiplier spreads storages apart, and torch.pointer takes 53 bits.
local function deviceAddress(tensor)
   local storage = tensor:storage()
   if not storage or storage:size() == 0 then return nil end
   return (torch.pointer(storage) * 0x9E3779B97F4A7C15ULL) / 2^12 + tensor:elementSize() * (tensor:storageOffset() - 1)
end

return function(Tensor, Storage, prefix)
   Tensor.type = convert
   function Tensor:typeAs(other) return convert(self, torch.type(other)) end
   function Tensor:real() return convert(self, torch.getdefaulttensortype()) end
   for _, other in ipairs(elements.all) do
      local name = 'torch.' .. other.host .. 'Tensor'
      Tensor[other.host:lower()] = function(self) return convert(self, name) end
   end

   -- THNN's functions take the objects themselves.
   function Tensor:cdata() return self end
   function Storage:cdata() return self end

   local element, addressOf = elements.named[prefix], Tensor.__address
   local Pointer = ffi.typeof(element.ctype .. ' *')
   function Tensor:data()
      local address = addressOf(self)
      return address and ffi.cast(Pointer, address)
   end
   if prefix == element.device then Tensor.data = deviceAddress end
   function Storage:data() return Tensor.new(self):data() end
end
