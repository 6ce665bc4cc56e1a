-- Cropping, shifting, scaling and flipping.

local arguments = require 'companions.image.arguments'
local native = require 'cltorch_companions'.image
local planes = require 'companions.image.planes'

local geometry = {}

local function region(picture, x, y, width, height)
   local rank = picture:dim()
   return picture:narrow(rank - 1, y + 1, height):narrow(rank, x + 1, width)
end

-- The width and height that a number or a string asks for.
local function scaledSize(size, height, width)
   local text = tostring(size)
   local across, down = text:match '^(%d+)x(%d+)$'
   if across then return tonumber(across), tonumber(down) end
   local above, below = text:match '^%*(%d+)/(%d+)$'
   if tonumber(size) then
      above, below = size, math.max(height, width)
   elseif text:find '^%^' then
      above, below = text:sub(2), math.min(height, width)
   elseif text:find '^%*' and not above then
      above, below = text:sub(2), 1
   end
   local expected = "a number, or like '640x480', '^256', '*1.5' or '*2/3'"
   arguments.check('image.scale', tonumber(above), 'the size', expected, size)
   return math.max(width * above / below, 1), math.max(height * above / below, 1)
end

local function scaleTo(dst, src, sizes, mode)
   mode = arguments.choice('image.scale', 'the mode', mode, {'bilinear', 'bicubic', 'simple'})
   return planes.compute('image.scale', native.scale, dst, src, sizes, mode)
end

-- (src, width, height [, mode])
-- (src, size [, mode])
-- (dst, src [, mode])
function geometry.scale(...)
   local dst, src, width, height, mode = arguments.optionalResult(1, ...)
   if dst then return scaleTo(dst, src, planes.sizesOf('image.scale', dst, src), width) end
   local _, oldHeight, oldWidth = arguments.picture('image.scale', 'src', src)
   if not tonumber(height) then
      mode = height
      width, height = scaledSize(width, oldHeight, oldWidth)
   end
   width = arguments.whole('image.scale', 'the width', width)
   height = arguments.whole('image.scale', 'the height', height)
   if width < 1 or height < 1 then arguments.fail('image.scale', 'a picture cannot be %dx%d pixels', width, height) end
   return scaleTo(nil, src, planes.sizesLike(src, height, width), mode)
end

-- How much of the spare width and height lies before a named crop.
local CORNERS = {c = {0.5, 0.5}, tl = {0, 0}, tr = {1, 0}, bl = {0, 1}, br = {1, 1}}

-- ([dst,] src, x1, y1, x2, y2)
-- ([dst,] src, corner, width, height)
function geometry.crop(...)
   local caller = 'image.crop'
   local dst, src, left, top, right, bottom = arguments.optionalResult(1, ...)
   local _, fullHeight, fullWidth = arguments.picture(caller, 'src', src)
   local width, height
   if type(left) == 'string' and not tonumber(left) then
      local corner = CORNERS[arguments.choice(caller, 'the format', left, {'c', 'tl', 'tr', 'bl', 'br'})]
      width, height = arguments.number(caller, 'the width', top), arguments.number(caller, 'the height', right)
      left, top = (fullWidth - width) * corner[1], (fullHeight - height) * corner[2]
      width, height = math.floor(width), math.floor(height)
   elseif dst and not right then
      _, height, width = arguments.picture(caller, 'dst', dst)
   else
      width = math.floor(arguments.number(caller, 'x2', right) - arguments.number(caller, 'x1', left))
      height = math.floor(arguments.number(caller, 'y2', bottom) - arguments.number(caller, 'y1', top))
   end
   left, top = arguments.whole(caller, 'x1', left), arguments.whole(caller, 'y1', top)
   if math.min(left, top, width - 1, height - 1, fullWidth - left - width, fullHeight - top - height) < 0 then
      local problem = '%dx%d pixels from (%d, %d) are not within %s'
      arguments.fail(caller, problem, width, height, left, top, arguments.describe(src))
   end
   local part = region(src, left, top, width, height)
   if not dst then return part:clone() end
   if dst:nElement() == 0 then return planes.deliver(dst, part) end
   return geometry.scale(dst, part)
end

-- ([dst,] src, x, y)
function geometry.translate(...)
   local dst, src, x, y = arguments.optionalResult(1, ...)
   local _, height, width = arguments.picture('image.translate', 'src', src)
   x, y = arguments.whole('image.translate', 'x', x), arguments.whole('image.translate', 'y', y)
   local result = src.new(src:size()):zero()
   width, height = width - math.abs(x), height - math.abs(y)
   if width > 0 and height > 0 then
      local kept = region(src, math.max(-x, 0), math.max(-y, 0), width, height)
      region(result, math.max(x, 0), math.max(y, 0), width, height):copy(kept)
   end
   return planes.deliver(dst, result, src)
end

local function flip(caller, dst, src, dim)
   local before = 1
   for earlier = 1, dim - 1 do before = before * src:size(earlier) end
   local sizes = {before, src:size(dim), src:nElement() / before / src:size(dim)}
   local source = planes.onHost(src):view(unpack(sizes))
   local flipped = planes.compute(caller, native.flipRows, nil, source, sizes)
   return planes.deliver(dst, flipped:resize(unpack(planes.sizes(src))), src)
end

-- ([dst,] src, dim)
function geometry.flip(...)
   local dst, src, dim = arguments.optionalResult(1, ...)
   local rank = arguments.tensor('image.flip', 'src', src):dim()
   dim = arguments.whole('image.flip', 'the dimension', dim)
   arguments.check('image.flip', dim >= 1 and dim <= rank, 'the dimension', 'from 1 to ' .. rank, dim)
   return flip('image.flip', dst, src, dim)
end

for key, fromLast in pairs{hflip = 0, vflip = 1} do
   local caller = 'image.' .. key
   -- ([dst,] src)
   geometry[key] = function(...)
      local dst, src = arguments.optionalResult(1, ...)
      arguments.check(caller, torch.isTensor(src) and src:dim() >= 2, 'src', 'a picture or a batch of them', src)
      return flip(caller, dst, src, src:dim() - fromLast)
   end
end

return geometry
