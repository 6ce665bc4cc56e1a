-- `image.display`, which writes to a file where Torch's opens a window.

local arguments = require 'companions.image.arguments'
local files = require 'companions.image.files'
local geometry = require 'companions.image.geometry'
local panes = require 'companions.image.panes'
local tiling = require 'companions.image.tiling'

local windows = {}

local NAMES = {
   'image', 'zoom', 'min', 'max', 'legend', 'win', 'x', 'y', 'scaleeach', 'gui', 'offscreen', 'padding', 'symmetric',
   'nrow', 'saturate',
}

-- ({image =, zoom =, min =, max =, legend =, win =, scaleeach =, padding =, symmetric =, nrow =, saturate =})
function windows.display(...)
   local given = arguments.named(NAMES, ...)
   given.input = given.image
   local picture = tiling.toDisplayTensor(given)
   if given.zoom then picture = geometry.scale(picture, '*' .. given.zoom, 'simple') end
   return panes.show('image.display', given.win, given.legend, 'png', files.compressPNG(picture):storage():string())
end

windows.window = panes.newName

return windows
