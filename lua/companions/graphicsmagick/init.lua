-- The part of the `graphicsmagick` rock that docs/reference/companions.md lists.

local Image = require 'companions.graphicsmagick.Image'

local gm = {Image = Image}

function gm.load(name, tensorType)
   return Image(name):toTensor(tensorType or 'float', 'RGB', 'DHW')
end

function gm.save(name, picture, quality)
   local channels = picture:size(1)
   Image(picture, channels == 1 and 'I' or ('RGBA'):sub(1, channels), 'DHW'):save(name, quality)
end

function gm.info(name)
   local header = Image.readHeader(name)
   return {width = header.width, height = header.height, format = header.format}
end

return gm
