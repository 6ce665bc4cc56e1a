-- torch.match([result,] a, b [, gain]): the squared distance of each slice of `a` from each slice of `b`.

local function rowsOf(tensor)
   return tensor:contiguous():view(tensor:size(1), -1)
end

local function match(result, a, b, gain)
   a, b = rowsOf(a), rowsOf(b)
   if a:size(2) ~= b:size(2) then
      error(('torch.match: the slices have %d and %d elements'):format(a:size(2), b:size(2)), 2)
   end
   local distances, gaps = result.new(a:size(1), b:size(1)), result.new()
   for i = 1, a:size(1) do
      gaps:add(b, -1, a:narrow(1, i, 1):expandAs(b))
      distances[i]:copy(gaps:cmul(gaps):sum(2))
   end
   return result:resizeAs(distances):mul(distances, gain or 1)
end

for _, element in ipairs(require 'torch.types') do
   local Tensor = torch[element.name .. 'Tensor']
   Tensor.match = match
   function Tensor.torch.match(...)
      if torch.isTensor((select(3, ...))) then return match(...) end
      return match(Tensor(), ...)
   end
end
