-- A parameter and its gradient line up in getParameters' vectors only if they are laid out alike, and without gaps.

local function hasGaps(tensor)
   local span = 1
   for dim = 1, tensor:dim() do span = span + (tensor:size(dim) - 1) * tensor:stride(dim) end
   return span > tensor:nElement()
end

local function laidOutAlike(a, b)
   if a:isContiguous() and b:isContiguous() then return true end
   return table.concat(a:stride():totable(), ' ') == table.concat(b:stride():totable(), ' ')
end

-- Moves `tensor`, and those of `tensors` that are the same view, to contiguous memory. It stays where it is if another
-- view has elements in common with it, since the two would then part.
local function makeContiguous(tensor, tensors)
   if tensor:isContiguous() then return end
   local taken, twins = torch.ByteStorage(tensor:storage():size()):fill(0), {}
   local function placeOf(view) return torch.ByteTensor(taken, view:storageOffset(), view:size(), view:stride()) end
   for _, other in ipairs(tensors) do
      if other:isSetTo(tensor) then
         table.insert(twins, other)
      elseif other:dim() > 0 and torch.pointer(other:storage()) == torch.pointer(tensor:storage()) then
         placeOf(other):fill(1)
      end
   end
   if placeOf(tensor):max() > 0 then return end
   local copy = tensor:contiguous()
   for _, twin in ipairs(twins) do twin:set(copy) end
end

-- Brings each pair into line where that is possible. Returns the number of the first for which it is not.
return function(values, gradients)
   for i, value in ipairs(values) do
      local gradient = gradients[i]
      if not gradient then return i end
      if value:dim() > 0 and (not laidOutAlike(value, gradient) or hasGaps(value)) then
         makeContiguous(value, values)
         makeContiguous(gradient, gradients)
         if not laidOutAlike(value, gradient) then return i end
      end
   end
end
