-- The native half of the stn rock: nn.BilinearSamplerBHWD. Each point of a grid reads the four pixels around it, and
-- a pixel outside the picture counts as 0.

local halves = require 'companions.halves'

-- For the neighbours before and after each point on one axis: the `position` from 0, moved inside the picture, the
-- `weight`, and the weight's `slope` by the grid's coordinate.
local function neighbours(scratch, axis, coordinates, length)
   local pixel = scratch.pixel:add(coordinates, 1):mul((length - 1) / 2):clamp(-2, length + 1)
   local before = scratch.before:floor(pixel)
   local sides = {}
   for side, sign in ipairs{-1, 1} do
      local name = axis .. side
      local wanted = scratch.wanted:add(before, side - 1)
      local inside = scratch.inside:clamp(wanted, 0, length - 1)
      local isInside = scratch[name .. 'slope']:eq(wanted, inside)
      local weight = scratch[name .. 'weight']:add(pixel, -1, wanted):abs():neg():add(1):cmul(isInside)
      scratch[name] = rawget(scratch, name) or halves.newIndices(pixel)
      -- The second clamp is for NaN, which converts to any integer.
      local position = scratch[name]:resize(pixel:size(1)):copy(inside):clamp(0, length - 1)
      sides[side] = {position = position, weight = weight, slope = isInside:mul(sign * (length - 1) / 2)}
   end
   return sides
end

-- A batch that is one picture, expanded, is that picture alone. All the grids then sample it, and add to its gradient.
local function distinct(images)
   return images:stride(1) == 0 and images:narrow(1, 1, 1) or images
end

-- Calls `write` with a matrix that has a row for each pixel or point of a tensor, whatever its strides.
local function asRows(tensor, write)
   local packed = tensor:contiguous()
   write(packed:view(-1, tensor:size(4)))
   if not tensor:isContiguous() then tensor:copy(packed) end
end

-- For each point, the number of its picture's first pixel among those of the batch.
local function firstPixels(scratch, images, grids)
   local key = halves.sizeOf(images) .. ' ' .. halves.sizeOf(grids)
   if rawget(scratch, 'key') ~= key then
      local samples = images:size(1)
      local points = grids:nElement() / 2 / samples
      local firsts = torch.LongTensor():range(0, samples - 1):mul(images:size(2) * images:size(3)):add(1)
      firsts = firsts:view(-1, 1):expand(samples, points)
      scratch.firsts = halves.newIndices(images):resize(samples * points):copy(firsts)
      scratch.key, scratch.pixels = key, halves.newIndices(images)
   end
   return scratch.firsts
end

-- Calls `visit` for each of the four corners, with its neighbours on both axes, and its pixels' numbers, values and
-- weights. The last two have a row for each point.
local function eachCorner(module, images, grids, visit)
   local scratch, points = halves.scratch(module, images), grids:contiguous():view(-1, 2)
   local rows = neighbours(scratch, 'y', points:select(2, 1), images:size(2))
   local columns = neighbours(scratch, 'x', points:select(2, 2), images:size(3))
   local firsts = firstPixels(scratch, images, grids)
   for _, row in ipairs(rows) do
      for _, column in ipairs(columns) do
         local pixels = scratch.pixels:add(firsts, images:size(3), row.position):add(column.position)
         local values = halves.index(scratch.values, images:view(-1, images:size(4)), 1, pixels)
         local weights = scratch.weights:cmul(row.weight, column.weight)
         visit(row, column, pixels, values, weights:view(-1, 1):expandAs(values))
      end
   end
end

local operations = {}

function operations.BilinearSamplerBHWD_updateOutput(module, images, grids, output)
   asRows(output:zero(), function(sums)
      eachCorner(module, distinct(images):contiguous(), grids, function(_, _, _, values, weights)
         sums:addcmul(values, weights)
      end)
   end)
end

local function addGradients(module, images, grids, gradImages, gradGrids, gradOutput)
   local scratch = halves.scratch(module, images)
   eachCorner(module, images, grids, function(row, column, pixels, values, weights)
      local gradWeights = scratch.gradWeights:sum(values:cmul(gradOutput), 2):view(-1)
      gradGrids:select(2, 1):addcmul(gradWeights, scratch.slope:cmul(row.slope, column.weight))
      gradGrids:select(2, 2):addcmul(gradWeights, scratch.slope:cmul(row.weight, column.slope))
      gradImages:indexAdd(1, pixels, values:cmul(gradOutput, weights))
   end)
end

-- Adds to `gradImages` and `gradGrids`, which the class has set to 0.
function operations.BilinearSamplerBHWD_updateGradInput(module, images, grids, gradImages, gradGrids, gradOutput)
   halves.checkSize(module, 'gradOutput', gradOutput, grids:size(1), grids:size(2), grids:size(3), images:size(4))
   gradOutput = gradOutput:contiguous():view(-1, images:size(4))
   if images:stride(1) == 0 and gradImages:stride(1) == 0 then
      images, gradImages = distinct(images), distinct(gradImages)
   end
   asRows(gradImages, function(pixelRows)
      asRows(gradGrids, function(pointRows)
         addGradients(module, images:contiguous(), grids, pixelRows, pointRows, gradOutput)
      end)
   end)
end

halves.addToAll('nn', operations)

-- The rock's Lua adds to this table.
rawset(_G, 'stn', rawget(_G, 'stn') or {})

return _G.stn
