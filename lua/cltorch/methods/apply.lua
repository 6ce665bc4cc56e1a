-- `apply`, `map` and `map2` with a Lua function. A ClTensor's values go to the host and back.

local function onHost(tensor)
   local dense = torch.typename(tensor) == 'torch.ClTensor' and tensor:float() or tensor:contiguous()
   -- The FFI loads floats unchecked, and LuaJIT would take a NaN with stray bits for one of its own objects.
   dense:maskedFill(dense:ne(dense), 0 / 0)
   return dense
end

local function method(name, arity)
   return function(self, ...)
      local arguments = {self, ...}
      local visit = arguments[arity + 1]
      for i = 1, arity do
         if not torch.isTensor(arguments[i]) then
            error(('%s: argument %d must be a tensor, not %s'):format(name, i, torch.type(arguments[i])), 2)
         elseif arguments[i]:nElement() ~= self:nElement() then
            error(('%s: inconsistent tensor size: %d and %d elements')
               :format(name, self:nElement(), arguments[i]:nElement()), 2)
         end
      end
      if type(visit) ~= 'function' then error(name .. ': expected a function, not ' .. torch.type(visit), 2) end
      if self:nElement() == 0 then return self end

      local dense = {}
      for i = 1, arity do dense[i] = onHost(arguments[i]) end
      local x, y, z = dense[1]:data(), dense[2] and dense[2]:data(), dense[3] and dense[3]:data()
      for i = 0, self:nElement() - 1 do
         local result
         if z then result = visit(tonumber(x[i]), tonumber(y[i]), tonumber(z[i]))
         elseif y then result = visit(tonumber(x[i]), tonumber(y[i]))
         else result = visit(tonumber(x[i])) end
         if result ~= nil then
            x[i] = tonumber(result) or error(name .. ': the function must return a number or nil', 2)
         end
      end
      return self:copy(dense[1])
   end
end

local apply, map, map2 = method('apply', 1), method('map', 2), method('map2', 3)

return function(Tensor)
   Tensor.apply, Tensor.map, Tensor.map2 = apply, map, map2
end
