-- Tensors and storages as text, character for character as Torch7 prints them.

local nans = require 'torch.nans'

local LINE = 80

local function digits(magnitude)
   return magnitude == 0 and 1 or math.floor(math.log10(magnitude)) + 1
end

-- One style for all the values: the column width, the conversion, and the common factor if they share one.
local function chooseStyle(values, count)
   local whole, least, most = true, math.huge, 0
   for i = 0, count - 1 do
      local value = values[i]
      if value ~= value then return {conversion = '%f'} end
      whole = whole and value == math.floor(value)
      least, most = math.min(least, math.abs(value)), math.max(most, math.abs(value))
   end
   local low, high = digits(least), digits(most)
   local width, conversion, factor
   if whole and high <= 9 then
      width, conversion = high + 1, '.0f'
   elseif whole then
      width, conversion = 11, '.4e'
   elseif high - low > 4 then
      width, conversion = math.max(math.abs(low), math.abs(high)) > 99 and 12 or 11, '.4e'
   elseif high > 5 or high < 0 then
      width, conversion, factor = 7, '.4f', 10^(high - 1)
   else
      width, conversion = math.max(high, 1) + 6, '.4f'
   end
   return {width = width, conversion = '%' .. width .. conversion, factor = factor}
end

local function cell(style, value)
   return style.conversion:format(value / (style.factor or 1))
end

local function addColumn(lines, style, values, count)
   if style.factor then lines[#lines + 1] = ('%g *'):format(style.factor) end
   for i = 0, count - 1 do lines[#lines + 1] = cell(style, values[i]) end
end

local function addMatrix(lines, style, values, rows, columns, indent)
   local perLine = style.width and math.floor((LINE - #indent) / (style.width + 1)) or columns
   local margin = style.factor and indent .. ' ' or indent
   for first = 1, columns, perLine do
      local last = math.min(first + perLine - 1, columns)
      if perLine < columns then
         lines[#lines + 1] = ('%sColumns %d to %d'):format(first == 1 and indent or '\n', first, last)
      end
      if style.factor then lines[#lines + 1] = ('%s%g *'):format(indent, style.factor) end
      for row = 0, rows - 1 do
         local cells = {}
         for column = first, last do cells[#cells + 1] = cell(style, values[row * columns + column - 1]) end
         lines[#lines + 1] = margin .. table.concat(cells, ' ')
      end
   end
end

-- The matrices of the last two dimensions, with the first index running fastest.
local function addMatrices(lines, style, values, sizes, count)
   local rows, columns = sizes[#sizes - 1], sizes[#sizes]
   for number = 0, count / (rows * columns) - 1 do
      local indices, rest, position = {}, number, 0
      for dimension = 1, #sizes - 2 do
         local size = sizes[dimension]
         indices[dimension] = rest % size + 1
         position, rest = position * size + rest % size, math.floor(rest / size)
      end
      lines[#lines + 1] = ('%s(%s,.,.) = '):format(number > 0 and '\n' or '', table.concat(indices, ','))
      addMatrix(lines, style, values + position * rows * columns, rows, columns, ' ')
   end
end

-- `doubles` is a contiguous double-precision copy of `object`.
local function render(object, doubles, sizes, count)
   local lines, values = {}, nans.tame(doubles:data(), count, 8)
   local style = chooseStyle(values, count)
   if #sizes == 1 then
      addColumn(lines, style, values, count)
   elseif #sizes == 2 then
      addMatrix(lines, style, values, sizes[1], sizes[2], '')
   else
      addMatrices(lines, style, values, sizes, count)
   end
   lines[#lines + 1] = ('[%s of size %s]\n'):format(torch.type(object), table.concat(sizes, 'x'))
   -- Naming the copy here keeps the collector from freeing it under `values`.
   return table.concat(lines, '\n'), doubles
end

local format = {}

function format.tensor(tensor)
   if tensor:dim() == 0 then return ('[%s with no dimension]\n'):format(torch.type(tensor)) end
   local sizes = tensor:size()
   return (render(tensor, torch.DoubleTensor(sizes):copy(tensor), sizes:totable(), tensor:nElement()))
end

function format.storage(storage)
   local size = storage:size()
   if size == 0 then return ('[%s of size 0]\n'):format(torch.type(storage)) end
   return (render(storage, torch.DoubleStorage(size):copy(storage), {size}, size))
end

return format
