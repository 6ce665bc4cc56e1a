-- Conversions to other tensor types, to Lua tables and to FFI pointers.

local ffi = require 'ffi'
local bridge = require 'cltorch.bridge'

local pointerTypes = {
   Byte = 'uint8_t *', Char = 'int8_t *', Short = 'int16_t *', Int = 'int32_t *', Long = 'int64_t *',
   Float = 'float *', Double = 'double *',
}

local function convert(tensor, name)
   local own = torch.typename(tensor)
   if name == nil then return own end
   if name == own then return tensor end
   local class = type(name) == 'string' and name:find 'Tensor$' and torch.getmetatable(name)
   if not class then error(('type: %s is not the name of a tensor type'):format(tostring(name)), 2) end
   local converted = class.new()
   if tensor:nElement() > 0 then converted:resize(tensor:size()):copy(tensor) end
   return converted
end

local function nested(tensor)
   local rows = {}
   for i = 1, tensor:dim() > 0 and tensor:size(1) or 0 do
      rows[i] = tensor:dim() == 1 and tensor[i] or nested(tensor[i])
   end
   return rows
end

-- Libraries compare `data()` to find shared weights. Device memory has no address, so this is a boxed integer, which
-- the FFI refuses to use as a pointer. The multiplier spreads storages apart, and torch.pointer takes 53 bits.
local function deviceAddress(tensor)
   local storage = tensor:storage()
   if not storage or storage:size() == 0 then return nil end
   return (torch.pointer(storage) * 0x9E3779B97F4A7C15ULL) / 2^12 + 4 * (tensor:storageOffset() - 1)
end

return function(Tensor, Storage, element)
   Tensor.type = convert
   function Tensor:typeAs(other) return convert(self, torch.type(other)) end
   function Tensor:real() return convert(self, torch.getdefaulttensortype()) end
   for _, other in ipairs(bridge.elements) do
      local name = 'torch.' .. other .. 'Tensor'
      Tensor[other:lower()] = function(self) return convert(self, name) end
   end

   function Tensor:totable() return nested(element == 'Cl' and self:float() or self) end
   function Storage:totable() return Tensor.new(self):totable() end

   -- THNN's functions take the objects themselves.
   function Tensor:cdata() return self end
   function Storage:cdata() return self end

   local addressOf = Tensor.__address
   function Tensor:data()
      local address = addressOf(self)
      return address and ffi.cast(pointerTypes[element], address)
   end
   if element == 'Cl' then Tensor.data = deviceAddress end
   function Storage:data() return Tensor.new(self):data() end
end
