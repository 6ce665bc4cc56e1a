-- Transforms that fetch each pixel from some point of the source.

local arguments = require 'companions.image.arguments'
local native = require 'cltorch_companions'.image
local planes = require 'companions.image.planes'

local warps = {}

local function isBilinear(caller, mode)
   return arguments.choice(caller, 'the interpolation', mode, {'simple', 'bilinear'}) == 'bilinear'
end

-- ([dst,] src, angle [, mode])
function warps.rotate(...)
   local caller = 'image.rotate'
   local dst, src, angle, mode = arguments.optionalResult(1, ...)
   arguments.picture(caller, 'src', src)
   angle = arguments.number(caller, 'the angle', angle)
   return planes.compute(caller, native.rotate, dst, src, planes.sizes(src), angle, isBilinear(caller, mode))
end

-- The radius of a column, given how far along the row it is and the largest radius.
local RADII = {
   polar = function(fraction, largest) return largest * fraction end,
   logpolar = function(fraction, largest) return largest ^ fraction end,
}

for key, radius in pairs(RADII) do
   local caller = 'image.' .. key
   -- ([dst,] src [, interpolation [, mode]])
   warps[key] = function(...)
      local dst, src, interpolation, mode = arguments.optionalResult(1, ...)
      local _, height, width = arguments.picture(caller, 'src', src)
      local isFull = arguments.choice(caller, 'the mode', mode, {'valid', 'full'}) == 'full'
      local largest = (isFull and math.sqrt(height ^ 2 + width ^ 2) or math.min(height, width)) / 2
      local side = math.max(height, width)
      local sizes = dst and dst:dim() > 0 and planes.sizesOf(caller, dst, src) or planes.sizesLike(src, side, side)
      local radii, columns = {}, sizes[#sizes]
      for column = 1, columns do radii[column] = radius((column - 1) / columns, largest) end
      return planes.compute(caller, native.polar, dst, src, sizes, radii, isBilinear(caller, interpolation))
   end
end

local function warp(caller, dst, src, field, mode, isOffset, border, padding)
   mode = arguments.choice(caller, 'the mode', mode, {'bilinear', 'simple', 'bicubic', 'lanczos'})
   if arguments.choice(caller, 'clamp_mode', border, {'clamp', 'pad'}) == 'pad' then
      padding = arguments.number(caller, 'pad_val', padding or 0)
   elseif padding then
      arguments.fail(caller, "pad_val needs the clamp_mode 'pad'")
   end
   local sizes = planes.sizesLike(src, field:size(2), field:size(3))
   return planes.compute(caller, native.warp, dst, src, sizes, field:float():contiguous(), mode, isOffset, padding)
end

-- ([dst,] src, field [, mode [, isOffset [, border [, padding]]]])
function warps.warp(...)
   local dst, src, field, mode, isOffset, border, padding = arguments.optionalResult(2, ...)
   arguments.picture('image.warp', 'src', src)
   local isField = torch.isTensor(field) and field:dim() == 3 and field:size(1) == 2
   arguments.check('image.warp', isField, 'the field', 'a tensor of 2 x height x width', field)
   return warp('image.warp', dst, src, field, mode, isOffset ~= false, border, padding)
end

-- ([dst,] src, matrix [, mode [, shift [, border [, padding]]]])
function warps.affinetransform(...)
   local caller = 'image.affinetransform'
   local dst, src, matrix, mode, shift, border, padding = arguments.optionalResult(2, ...)
   local _, height, width = arguments.picture(caller, 'src', src)
   local isMatrix = torch.isTensor(matrix) and matrix:dim() == 2 and matrix:size(1) == 2 and matrix:size(2) == 2
   arguments.check(caller, isMatrix, 'the matrix', 'a tensor of size 2x2', matrix)
   shift = shift or torch.DoubleTensor{0, 0}
   local isShift = torch.isTensor(shift) and shift:dim() == 1 and shift:size(1) == 2
   arguments.check(caller, isShift, 'the translation', 'a tensor of size 2', shift)

   local middle = {(height - 1) / 2, (width - 1) / 2}
   local rows = torch.DoubleTensor():range(0, height - 1):add(-middle[1]):view(height, 1):expand(height, width)
   local columns = torch.DoubleTensor():range(0, width - 1):add(-middle[2]):view(1, width):expand(height, width)
   local field = torch.DoubleTensor(2, height, width)
   for axis = 1, 2 do
      field[axis]:fill(middle[axis] - shift[axis]):add(matrix[axis][1], rows):add(matrix[axis][2], columns)
   end
   return warp(caller, dst, src, field, mode, false, border, padding)
end

return warps
