-- Stands in for a screen: each pane is a file in one folder, and the folder's index.html shows them all.

local arguments = require 'companions.image.arguments'
local native = require 'cltorch_companions'.image

local panes = {}

local PAGE = [[
<!doctype html>
<meta charset="utf-8"><meta http-equiv="refresh" content="5"><title>display</title>
<style>body { font-family: sans-serif } figure { display: inline-block; margin: 8px; vertical-align: top }</style>
%s
]]
local ELEMENTS = {png = '<img src="%s?%d">', svg = '<img src="%s?%d">', txt = '<iframe src="%s?%d"></iframe>'}

local figures, places, updates, unnamed = {}, {}, 0, 0

function panes.folder()
   return os.getenv 'CLTORCH_DISPLAY' or 'display'
end

function panes.escape(text)
   return (tostring(text):gsub('[<>&"]', function(mark) return ('&#%d;'):format(mark:byte()) end))
end

function panes.newName()
   unnamed = unnamed + 1
   return 'pane_' .. unnamed
end

local function write(caller, name, bytes)
   local file = panes.folder() .. '/' .. name
   arguments.call(('%s: cannot save <%s>'):format(caller, file), native.writeFile, file, bytes)
end

--- Puts a file's bytes in the pane `name`, or in a new one. Gives the name.
function panes.show(caller, name, title, extension, bytes)
   name = name or panes.newName()
   local stem = tostring(name):gsub('[^%w_-]', function(mark) return ('+%02x'):format(mark:byte()) end)
   local file = stem .. '.' .. extension
   paths.mkdir(panes.folder())
   write(caller, file, bytes)

   updates, places[name] = updates + 1, places[name] or #figures + 1
   local caption, element = panes.escape(title or name), ELEMENTS[extension]:format(file, updates)
   figures[places[name]] = ('<figure><figcaption>%s</figcaption>%s</figure>'):format(caption, element)
   write(caller, 'index.html', PAGE:format(table.concat(figures, '\n')))
   return name
end

return panes
