-- `apply`, `map` and `map2` with a Lua function. They work in place on host tensors, so the function sees what it has
-- written. A device tensor's values go to the host and back.

local elements = require 'clcore.elements'

local tonumber = tonumber

-- A host tensor with the same values, which the FFI can read.
local function readable(tensor)
   local element = elements.ofDeviceTensor[getmetatable(tensor)]
   local hostType = element and element.host or torch.typename(tensor):match '^torch%.(%a+)Tensor$'
   tensor = tensor:type(hostType == 'Half' and 'torch.FloatTensor' or 'torch.' .. hostType .. 'Tensor')
   -- The FFI loads floats unchecked, and LuaJIT would take a NaN with stray bits for one of its own objects.
   if tensor.__replaceNaNs then return tensor:__replaceNaNs() end
   local copy = tensor:clone()
   copy:maskedFill(tensor:ne(tensor), 0 / 0)
   return copy
end

-- Goes through a tensor by runs of evenly spaced elements: `left` of them remain, from `data[offset]`, `step` apart.
local function newCursor(tensor)
   local storage, isDense = tensor:storage(), tensor:isContiguous()
   local sizes = isDense and {tensor:nElement()} or tensor:size():totable()
   local strides = isDense and {1} or tensor:stride():totable()
   return {
      data = tensor:data(), offset = 0, left = sizes[#sizes], step = strides[#sizes],
      sizes = sizes, strides = strides, run = 0,
      memory = storage.new(storage), -- keeps `data` valid even if the function resizes the tensor
   }
end

local function advance(cursor, count)
   cursor.left, cursor.offset = cursor.left - count, cursor.offset + count * cursor.step
   if cursor.left > 0 then return end
   local sizes, rest, offset = cursor.sizes, cursor.run + 1, 0
   cursor.run = rest
   for dim = #sizes - 1, 1, -1 do
      offset, rest = offset + rest % sizes[dim] * cursor.strides[dim], math.floor(rest / sizes[dim])
   end
   cursor.left, cursor.offset = sizes[#sizes], offset
end

local function checked(name, result)
   return tonumber(result) or error(name .. ': the function must return a number or nil', 0)
end

-- Each visits `count` elements of the cursors' current runs. A branch before the call of `visit` would keep LuaJIT from
-- compiling a loop for each function, and all but the first function would run ten times slower.
local visitors = {
   function(visit, count, x)
      local data, step = x.data + x.offset, x.step
      if step == 1 then
         for i = 0, count - 1 do
            local result = visit(tonumber(data[i]))
            if result then data[i] = checked('apply', result) end
         end
         return
      end
      for i = 0, count - 1 do
         local result = visit(tonumber(data[i * step]))
         if result then data[i * step] = checked('apply', result) end
      end
   end,
   function(visit, count, x, y)
      local xs, ys, xStep, yStep = x.data + x.offset, y.data + y.offset, x.step, y.step
      if xStep == 1 and yStep == 1 then
         for i = 0, count - 1 do
            local result = visit(tonumber(xs[i]), tonumber(ys[i]))
            if result then xs[i] = checked('map', result) end
         end
         return
      end
      for i = 0, count - 1 do
         local result = visit(tonumber(xs[i * xStep]), tonumber(ys[i * yStep]))
         if result then xs[i * xStep] = checked('map', result) end
      end
   end,
   function(visit, count, x, y, z)
      local xs, ys, zs = x.data + x.offset, y.data + y.offset, z.data + z.offset
      local xStep, yStep, zStep = x.step, y.step, z.step
      for i = 0, count - 1 do
         local result = visit(tonumber(xs[i * xStep]), tonumber(ys[i * yStep]), tonumber(zs[i * zStep]))
         if result then xs[i * xStep] = checked('map2', result) end
      end
   end,
}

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
      local remaining = self:nElement()
      if remaining == 0 then return self end

      local result, cursors = readable(self), {}
      for i = 1, arity do cursors[i] = newCursor(i == 1 and result or readable(arguments[i])) end
      while remaining > 0 do
         local count = math.min(cursors[1].left, cursors[arity].left, (cursors[2] or cursors[1]).left)
         visitors[arity](visit, count, cursors[1], cursors[2], cursors[3])
         for i = 1, arity do advance(cursors[i], count) end
         remaining = remaining - count
      end
      return rawequal(result, self) and self or self:copy(result)
   end
end

local apply, map, map2 = method('apply', 1), method('map', 2), method('map2', 3)

return function(Tensor)
   Tensor.apply, Tensor.map, Tensor.map2 = apply, map, map2
end
