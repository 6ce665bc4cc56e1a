-- `split` and `chunk`: lists of views along one dimension. Either may be given the table to fill, first.

local function splitter(name, lengthOf)
   local function split(pieces, tensor, amount, dim)
      if not torch.isTensor(tensor) then error(name .. ': expected a tensor, not ' .. torch.type(tensor), 2) end
      if not (tonumber(amount) and tonumber(amount) >= 1) then
         error(('%s: expected a number from 1 up, not %s'):format(name, tostring(amount)), 2)
      end
      dim = dim or 1
      local size = tensor:size(dim)
      local length = math.max(1, lengthOf(math.floor(amount), size))
      for key in pairs(pieces) do pieces[key] = nil end
      for start = 1, size, length do
         pieces[#pieces + 1] = tensor:narrow(dim, start, math.min(length, size - start + 1))
      end
      return pieces
   end
   return function(...)
      if torch.type((...)) == 'table' then return split(...) end
      return split({}, ...)
   end
end

local split = splitter('split', function(length) return length end)
local chunk = splitter('chunk', function(count, size) return math.ceil(size / count) end)

return function(Tensor)
   Tensor.split, Tensor.chunk = split, chunk
end
