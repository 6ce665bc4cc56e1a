-- `t[key]`, `t[key] = value` and `#t`. Method lookups stay in Lua, where the JIT compiler removes them.

local function isMask(key)
   return type(key) == 'userdata' and torch.isTensor(key)
end

return function(Tensor, Storage)
   local get, set = Tensor.__index, Tensor.__newindex
   function Tensor.__index(tensor, key)
      if type(key) == 'string' then return Tensor[key] end
      if isMask(key) then return tensor:maskedSelect(key) end
      return get(tensor, key)
   end
   function Tensor.__newindex(tensor, key, value)
      if not isMask(key) then return set(tensor, key, value) end
      if type(value) == 'number' then tensor:maskedFill(key, value) else tensor:maskedCopy(key, value) end
   end

   local getElement = Storage.__index
   function Storage.__index(storage, key)
      if type(key) == 'string' then return Storage[key] end
      return getElement(storage, key)
   end

   -- Torch's own names for these, which some libraries call or wrap.
   for _, class in ipairs{Tensor, Storage} do
      function class.__len__(object) return object:size() end
      function class.__index__(object, key)
         if type(key) == 'string' then return false end
         return object[key], true
      end
      function class.__newindex__(object, key, value)
         object[key] = value
         return true
      end
   end
end
