-- `image.lena` and `image.fabio`. Both give a computed test card, in the sizes of Torch's photographs.

local colors = require 'companions.image.colors'

local samples = {}

-- A colour wheel with rings that grow closer, on a chequered ground.
local function testCard(height, width)
   local hsv = torch.DoubleTensor(3, height, width)
   local values, area = hsv:data(), height * width
   for pixel = 0, area - 1 do
      local y, x = (math.floor(pixel / width) + 0.5) / height - 0.5, (pixel % width + 0.5) / width - 0.5
      local radius, square = math.sqrt(x * x + y * y), (math.floor(8 * x) + math.floor(8 * y)) % 2
      local isWheel = radius < 0.4
      values[pixel] = math.atan2(y, x) / (2 * math.pi) % 1
      values[area + pixel] = isWheel and 2 * radius or 0.1
      values[2 * area + pixel] = isWheel and 0.75 + 0.2 * math.cos(300 * radius ^ 2) or 0.3 + 0.4 * square + 0.3 * y
   end
   return colors.hsv2rgb(hsv)
end

-- As if from a file with 8 bits to a sample.
local function quantized(picture)
   return picture:mul(255):round():typeAs(torch.Tensor()):div(255)
end

function samples.lena()
   return quantized(testCard(512, 512))
end

function samples.fabio()
   return quantized(colors.rgb2y(testCard(257, 271))[1])
end

return samples
