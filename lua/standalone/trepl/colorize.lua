-- For each colour, a function that gives a text in it: `colorize.red 'text'`.

local colors = require 'trepl.colors'

local colorize = {}
for name in pairs(colors) do
   colorize[name] = function(text) return colors[name] .. text .. colors.none end
end

return colorize
