-- Text and rectangles.

local arguments = require 'companions.image.arguments'
local native = require 'cltorch_companions'.image
local planes = require 'companions.image.planes'

local drawing = {}

local RED = {255, 0, 0}
local LETTER_WIDTH, LETTER_HEIGHT = 6, 8

-- Has `draw` call `fill(x, y, width, height, color)` on the picture or on a copy. Places count from 0.
local function paint(caller, src, isInPlace, draw)
   local channels, fullHeight, fullWidth = arguments.picture(caller, 'src', src)
   arguments.check(caller, channels >= 3, 'src', 'a picture with 3 channels', src)
   local canvas, white = planes.onHost(src), planes.white(src)
   local isSource = torch.type(canvas) == torch.type(src) and canvas:isSetTo(src)
   if isSource and not isInPlace then canvas = src:clone() end
   local samples = canvas:data()
   draw(function(x, y, width, height, color)
      arguments.check(caller, type(color) == 'table' and #color >= 3, 'a colour', 'a list of 3 numbers', color)
      for channel = 0, 2 do
         local value = math.max(0, math.min(color[channel + 1], 255)) * white / 255
         for row = math.max(y, 0), math.min(y + height, fullHeight) - 1 do
            local start = (channel * fullHeight + row) * fullWidth
            for column = math.max(x, 0), math.min(x + width, fullWidth) - 1 do samples[start + column] = value end
         end
      end
   end)
   if not isInPlace then return canvas:typeAs(src) end
   return isSource and src or src:copy(canvas)
end

function drawing.drawText(src, text, x, y, options)
   local caller = 'image.drawText'
   options = options or {}
   arguments.check(caller, type(text) == 'string' or type(text) == 'number', 'the text', 'a string', text)
   x, y = arguments.whole(caller, 'x', x), arguments.whole(caller, 'y', y)
   local size = arguments.whole(caller, 'size', options.size or 1)
   local width, height = LETTER_WIDTH * size, LETTER_HEIGHT * size

   local function drawLetter(fill, glyph, left, top)
      if options.bg then fill(left, top, width, height, options.bg) end
      for index, ink in ipairs(glyph) do
         local row, column = math.floor((index - 1) / LETTER_WIDTH), (index - 1) % LETTER_WIDTH
         if ink == 1 then fill(left + column * size, top + row * size, size, size, options.color or RED) end
      end
   end
   return paint(caller, src, options.inplace, function(fill)
      local top = y
      for line in (tostring(text):gsub('\r', '') .. '\n'):gmatch '(.-)\n' do
         local left = x
         for _, glyph in ipairs(native.glyphs(line)) do
            drawLetter(fill, glyph, left, top)
            left = left + width
            if options.wrap ~= false and left + width >= src:size(3) then left, top = 0, top + height end
         end
         top = top + height
      end
   end)
end

function drawing.drawRect(src, x1, y1, x2, y2, options)
   local caller = 'image.drawRect'
   options = options or {}
   local line, color = arguments.whole(caller, 'lineWidth', options.lineWidth or 1), options.color or RED
   x1, y1 = arguments.whole(caller, 'x1', x1), arguments.whole(caller, 'y1', y1)
   local width, height = arguments.whole(caller, 'x2', x2) - x1 + line, arguments.whole(caller, 'y2', y2) - y1 + line
   local left, top = x1 - 1 - math.floor(line / 2), y1 - 1 - math.floor(line / 2)
   return paint(caller, src, options.inplace, function(fill)
      fill(left, top, width, line, color)
      fill(left, top + height - line, width, line, color)
      fill(left, top, line, height, color)
      fill(left + width - line, top, line, height, color)
   end)
end

return drawing
