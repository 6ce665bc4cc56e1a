-- Colour spaces and colour maps.

local arguments = require 'companions.image.arguments'
local native = require 'cltorch_companions'.image
local planes = require 'companions.image.planes'

local colors = {}

-- Whether each conversion's values fit in bytes.
local CONVERSIONS = {
   rgb2y = true, rgb2hsl = true, hsl2rgb = true, rgb2hsv = true, hsv2rgb = true, rgb2nrgb = true,
   rgb2yuv = false, yuv2rgb = false, rgb2lab = false, lab2rgb = false,
}

for key, takesBytes in pairs(CONVERSIONS) do
   local caller = 'image.' .. key
   -- ([dst,] src)
   colors[key] = function(...)
      local dst, src = arguments.optionalResult(1, ...)
      local channels, height, width = arguments.picture(caller, 'src', src)
      arguments.check(caller, channels == 3 or channels == 4, 'src', 'a picture with 3 channels', src)
      arguments.check(caller, takesBytes or planes.white(src) == 1, 'src', 'a tensor of floats or doubles', src)
      local sizes = {key == 'rgb2y' and 1 or 3, height, width}
      return planes.compute(caller, native.convertColors, dst, src:narrow(1, 1, 3), sizes, key)
   end
end

local function checkCount(caller, count)
   count = arguments.whole(caller, 'the number of colours', count)
   return arguments.check(caller, count >= 1, 'the number of colours', 'at least 1', count)
end

local function jet(count)
   local map = {}
   for level = 1, count do
      local function ramp(peak) return math.max(0, math.min(1, 1.5 - math.abs(4 * level / count - peak))) end
      map[level] = {ramp(3), ramp(2), ramp(1)}
   end
   return torch.DoubleTensor(map)
end

function colors.jetColormap(count)
   return jet(checkCount('image.jetColormap', count)):typeAs(torch.Tensor())
end

function colors.colormap(count)
   count = checkCount('image.colormap', count)
   local hues, saturations = {}, {}
   for index = 0, count - 1 do
      hues[index + 1], saturations[index + 1] = 39 * index % 360 / 360, 0.3 + index / 9 % 0.7
   end
   local hsl = torch.DoubleTensor(3, 1, count):fill(0.5)
   hsl:narrow(1, 1, 2):copy(torch.DoubleTensor{hues, saturations})
   return colors.hsl2rgb(hsl):view(3, count):t():contiguous():typeAs(torch.Tensor())
end

-- ([dst,] src)
function colors.y2jet(...)
   local caller = 'image.y2jet'
   local dst, src = arguments.optionalResult(1, ...)
   local grey = arguments.tensor(caller, 'src', src):dim() == 1 and src:contiguous():view(1, -1) or src
   local channels, height, width = arguments.picture(caller, 'src', grey)
   local levels = grey:double():long():contiguous():view(-1)
   arguments.check(caller, channels == 1 and levels:min() >= 1, 'src', 'one channel of levels from 1 up', src)
   local map = jet(levels:max()):t():contiguous()
   if planes.white(src) == 255 then map:mul(255):round() end
   return planes.deliver(dst, map:index(2, levels):view(3, height, width), src)
end

return colors
