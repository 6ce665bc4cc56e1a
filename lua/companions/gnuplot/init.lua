-- The `gnuplot` rock's calls. They draw into files, and need no gnuplot program. See docs/reference/companions.md.

local arguments = require 'companions.image.arguments'
local applyRaw = require 'companions.gnuplot.raw'
local data = require 'companions.gnuplot.data'
local Figure = require 'companions.gnuplot.Figure'
local formats = require 'companions.display.drawing'
local updates = require 'companions.image.updates'

local gnuplot = {}

local figures, current = {}, nil

local function open(number, file, format)
   current = number or #figures + 1
   if file or not figures[current] then
      if figures[current] then updates.flush(figures[current]) end
      -- A program that opens the same file at every epoch has one pane for it.
      figures[current] = Figure.new(file or 'figure_' .. current, file, format)
   end
   return current
end

--- Selects a figure, or makes one. Gives its number.
function gnuplot.figure(number) return open(number) end

for format in pairs(formats) do
   gnuplot[format .. 'figure'] = function(file, number)
      arguments.check('gnuplot.' .. format .. 'figure', type(file) == 'string', 'the file', 'a name', file)
      return open(number, file, format)
   end
end

local function currentFigure() return figures[current or open()] end

local function set(fields)
   local figure = currentFigure()
   for name, value in pairs(fields) do figure.chart[name] = value end
   figure:update()
end

function gnuplot.plot(...)
   set{curves = data.curves('gnuplot.plot', {...}), matrix = false, ranges = false}
end

function gnuplot.bar(...)
   set{curves = data.curves('gnuplot.bar', {...}, 'boxes'), matrix = false, ranges = false}
end

function gnuplot.imagesc(values, palette)
   if type(values) == 'table' and not torch.isTensor(values) then values, palette = unpack(values) end
   set{curves = {}, matrix = data.matrix('gnuplot.imagesc', values, palette), ranges = false}
end

for name, isSurface in pairs{splot = true, scatter3 = false} do
   gnuplot[name] = function(...)
      local curves, ranges = data.space('gnuplot.' .. name, {...}, isSurface)
      set{curves = curves, matrix = false, ranges = ranges}
   end
end

--- A list of bins, each with its centre `val` and its count `nb`. `raw` has the counts as a tensor, and `min` and
--- `max` are the numbers of the emptiest and the fullest bin.
function gnuplot.histc(values, bins, low, high)
   values = arguments.tensor('gnuplot.histc', 'the data', values):double()
   values = values:maskedSelect(torch.abs(values):lt(math.huge))
   local isEmpty = values:nElement() == 0
   bins = bins or 100
   low = low or (isEmpty and 0 or values:min())
   high = high or (isEmpty and 1 or values:max())
   if low == high then low, high = low - 1, high + 1 end
   local counts = isEmpty and torch.DoubleTensor(bins):zero() or torch.histc(values, bins, low, high)
   local histogram = {raw = counts, bins = bins, min = 1, max = 1, binwidth = (high - low) / bins}
   for i = 1, bins do
      histogram[i] = {val = low + (i - 0.5) * histogram.binwidth, nb = counts[i]}
      if counts[i] > counts[histogram.max] then histogram.max = i end
      if counts[i] < counts[histogram.min] then histogram.min = i end
   end
   return histogram
end

function gnuplot.hist(...)
   local histogram = gnuplot.histc(...)
   local centres = torch.DoubleTensor(#histogram)
   for i, bin in ipairs(histogram) do centres[i] = bin.val end
   gnuplot.bar(centres, histogram.raw)
   return histogram
end

for _, name in ipairs{'title', 'xlabel', 'ylabel', 'zlabel'} do
   gnuplot[name] = function(text) set{[name] = tostring(text)} end
end

function gnuplot.grid(isOn) set{grid = isOn or false} end
function gnuplot.logscale(isOn) set{logy = isOn or false} end
function gnuplot.movelegend(across, down) set{legend = {across, down}} end

--- `{xmin, xmax, ymin, ymax}`, where '' leaves one to the data; or 'auto'. Other words leave the chart as it is.
function gnuplot.axis(limits)
   if limits == 'auto' then limits = {} end
   if type(limits) ~= 'table' then return end
   local function number(i) return tonumber(limits[i] or '') end
   set{xrange = {number(1), number(2)}, yrange = {number(3), number(4)}}
end

function gnuplot.raw(commands)
   local figure = currentFigure()
   for _, command in ipairs(applyRaw(figure.chart, tostring(commands))) do
      updates.warn(("gnuplot.raw: '%s' is left out of the figure"):format(command:match '%a+%s*%a*' or command))
   end
   figure:update()
end

function gnuplot.plotflush(number)
   local figure = figures[number or current or 0]
   if figure and figure.file then updates.flush(figure) end
end

function gnuplot.figprint(file)
   local format = tostring(file):lower():match '%.(%a+)$'
   arguments.check('gnuplot.figprint', formats[format], 'the file', 'a .png, .svg, .eps or .pdf', file)
   local figure = currentFigure()
   updates.request({}, function() figure:print(file, format) end)
end

function gnuplot.close(number)
   number = number or current
   if not figures[number or 0] then return end
   gnuplot.plotflush(number)
   figures[number] = nil
   if number == current then current = nil end
end

function gnuplot.closeall()
   for number in pairs(figures) do gnuplot.close(number) end
end

--- There is no program or terminal to choose.
function gnuplot.setgnuplotexe() end
function gnuplot.setterm() end

rawset(_G, 'gnuplot', gnuplot)
return gnuplot
