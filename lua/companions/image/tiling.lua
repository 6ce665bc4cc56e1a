-- Brings values into the range from 0 to 1, and lays pictures out on a grid.

local arguments = require 'companions.image.arguments'

local tiling = {}

local function normalize(values, low, high, isSymmetric, saturates)
   local extent = 0
   if not low and isSymmetric then
      extent = math.max(math.abs(values:min()), math.abs(values:max()))
      low = -extent
   end
   low = low or values:min()
   local range
   if high then
      range = high - low
   elseif isSymmetric then
      range = 2 * extent
   else
      range = values:max() - low
   end
   values:add(-low)
   if range ~= 0 then values:div(range) end
   return saturates and values:clamp(0, 1) or values
end

-- (tensor, min, max, symm, inplace, saturate, tensorOut)
function tiling.minmax(...)
   local given = arguments.named({'tensor', 'min', 'max', 'symm', 'inplace', 'saturate', 'tensorOut'}, ...)
   local values = arguments.tensor('image.minmax', 'tensor', given.tensor)
   if not given.inplace then values = (given.tensorOut or torch.Tensor()):resize(values:size()):copy(values) end
   return normalize(values, given.min, given.max, given.symm, given.saturate)
end

local CALLER = 'image.toDisplayTensor'
local NAMES = {'input', 'padding', 'nrow', 'scaleeach', 'min', 'max', 'symmetric', 'saturate'}

-- A copy of the input in one tensor of the default type.
local function gather(input)
   if type(input) ~= 'table' or torch.typename(input) then
      return torch.Tensor(arguments.tensor(CALLER, 'input', input):size()):copy(input)
   end
   local channels, height, width = arguments.picture(CALLER, 'input[1]', input[1])
   local batch = torch.Tensor(#input, channels, height, width)
   for index, picture in ipairs(input) do
      local fits = torch.isTensor(picture) and picture:nElement() == input[1]:nElement()
      batch[index]:copy(arguments.check(CALLER, fits, ('input[%d]'):format(index), 'as large as the first', picture))
   end
   return batch
end

-- The space between the pictures is as bright as the brightest of them.
local function tile(batch, padding, perRow)
   local count, channels, height, width = unpack(batch:size():totable())
   local columns = math.min(perRow, count)
   local grid = batch.new(channels, math.ceil(count / columns) * (height + padding), columns * (width + padding))
   grid:fill(batch:max())
   local margin = math.floor(padding / 2)
   for index = 0, count - 1 do
      local top, left = math.floor(index / columns) * (height + padding), index % columns * (width + padding)
      grid:narrow(2, top + margin + 1, height):narrow(3, left + margin + 1, width):copy(batch[index + 1])
   end
   return grid
end

-- (input, padding, nrow, scaleeach, min, max, symmetric, saturate)
function tiling.toDisplayTensor(...)
   local given = arguments.named(NAMES, ...)
   local padding = math.max(arguments.whole(CALLER, 'padding', given.padding or 0), 0)
   local perRow = math.max(arguments.whole(CALLER, 'nrow', given.nrow or 6), 1)
   local function compress(values)
      return normalize(values, given.min, given.max, given.symmetric, given.saturate ~= false)
   end
   local batch = gather(given.input)
   local rank = batch:dim()
   local isPicture = rank >= 3 and (batch:size(rank - 2) == 1 or batch:size(rank - 2) == 3)
   if rank == 2 or rank == 3 and isPicture then return compress(batch) end
   local expected = 'a picture with 1 or 3 channels, or a batch or a list of them'
   arguments.check(CALLER, rank == 3 or rank == 4 and isPicture, 'input', expected, batch)

   if rank == 3 then batch = batch:view(batch:size(1), 1, batch:size(2), batch:size(3)) end
   if given.scaleeach then
      for index = 1, batch:size(1) do compress(batch[index]) end
   else
      compress(batch)
   end
   local grid = tile(batch, padding, perRow)
   return rank == 3 and grid[1] or grid
end

return tiling
