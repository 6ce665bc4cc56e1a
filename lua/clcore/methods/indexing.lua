-- `t[key]`, `t[key] = value` and `#t`. Method lookups stay in Lua, where the JIT compiler removes them.

local function isMask(key)
   return type(key) == 'userdata' and torch.isTensor(key)
end

-- A string is a method's name, unless it spells a number.
local function lookUp(class, get, object, key)
   local method = class[key]
   if method == nil and tonumber(key) then return get(object, tonumber(key)) end
   return method
end

return function(Tensor, Storage)
   local get, set = Tensor.__index, Tensor.__newindex
   function Tensor.__index(tensor, key)
      if type(key) == 'string' then return lookUp(Tensor, get, tensor, key) end
      if isMask(key) then return tensor:maskedSelect(key) end
      return get(tensor, key)
   end
   function Tensor.__newindex(tensor, key, value)
      if not isMask(key) then return set(tensor, key, value) end
      if tonumber(value) then tensor:maskedFill(key, value) else tensor:maskedCopy(key, value) end
   end

   local getElement = Storage.__index
   function Storage.__index(storage, key)
      if type(key) == 'string' then return lookUp(Storage, getElement, storage, key) end
      return getElement(storage, key)
   end

   -- Torch's own names for these, which some libraries call or wrap.
   for _, class in ipairs{Tensor, Storage} do
      function class.__len__(object) return object:size() end
      function class.__index__(object, key)
         if type(key) == 'string' and not tonumber(key) then return false end
         return object[key], true
      end
      function class.__newindex__(object, key, value)
         object[key] = value
         return true
      end
   end
end
