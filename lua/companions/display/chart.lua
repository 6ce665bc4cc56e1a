-- Lays out a chart as a drawing: axes, labels, a key, and curves or a matrix.

---@class Curve
---@field title string?
---@field style string one of MARKS
---@field x number[]
---@field y number[]
---@field x2 number[]? where each vector ends
---@field y2 number[]? likewise, or the other edge of a band
---@field color integer? its number in the palette, if that is not the curve's

---@class Chart
---@field curves Curve[]
---@field matrix {pixels: any, colors: any, low: number, high: number}? a picture, and the scale of its colours
---@field title string?
---@field xlabel string?
---@field ylabel string?
---@field xrange table? the least and greatest to show; either may be missing
---@field yrange table?
---@field logx boolean?
---@field logy boolean?
---@field grid boolean?
---@field isBare boolean? true for no axes
---@field legend string[]? `left`, `center` or `right`, and `top`, `middle` or `bottom`; or `off`

local WIDTH, HEIGHT = 640, 440
local LEFT, RIGHT, TOP, BOTTOM = 80, 610, 35, 390
local BLACK, GREY = {0, 0, 0}, {0.87, 0.87, 0.87}
local COLORS = {
   {0.12, 0.47, 0.71}, {0.85, 0.37, 0.01}, {0.17, 0.63, 0.17}, {0.77, 0.11, 0.49}, {0.46, 0.44, 0.7},
   {0.55, 0.34, 0.29}, {0.09, 0.64, 0.72}, {0.4, 0.4, 0.4},
}

local function isShown(value, isLog)
   return type(value) == 'number' and math.abs(value) < 1e300 and (value > 0 or not isLog)
end

local function roundValues(low, high)
   local step = 10 ^ math.floor(math.log10((high - low) / 2))
   for _, factor in ipairs{2, 2.5} do
      if (high - low) / step > 8 then step = step * factor end
   end
   local values, first = {}, math.ceil(low / step)
   for index = 0, math.min(math.floor(high / step) - first, 20) do values[index + 1] = (first + index) * step + 0 end
   return values
end

-- Gives a function from a value to its place between `start` and `finish`, or to nothing; and a few values to mark.
local function axis(start, finish, lists, range, isLog)
   local scaled = isLog and math.log10 or function(value) return value end
   local low, high = math.huge, -math.huge
   for _, list in ipairs(lists) do
      for _, value in pairs(list) do
         if isShown(value, isLog) then low, high = math.min(low, scaled(value)), math.max(high, scaled(value)) end
      end
   end
   if low > high then low, high = 0, 1 end
   if range and isShown(range[1], isLog) then low = scaled(range[1]) end
   if range and isShown(range[2], isLog) then high = scaled(range[2]) end
   if math.abs(high - low) <= math.abs(low) * 1e-12 + 1e-300 then
      local margin = math.max(math.abs(low) / 2, 1)
      low, high = low - margin, high + margin
   end
   local ticks, least, most = {}, math.min(low, high), math.max(low, high)
   for _, tick in ipairs(roundValues(least, most)) do
      local value = isLog and tonumber(('%.3g'):format(10 ^ tick)) or tick
      local isRound = not isLog or most - least < 2 or tick == math.floor(tick)
      if isRound and isShown(value, isLog) then table.insert(ticks, value) end
   end
   return function(value)
      if not isShown(value, isLog) then return nil end
      return math.max(-1e6, math.min(start + (finish - start) * ((scaled(value) - low) / (high - low)), 1e6))
   end, ticks
end

local function rectangle(x1, y1, x2, y2) return {x1, y1, x2, y1, x2, y2, x1, y2, x1, y1} end

local function boxWidth(curve)
   local least = math.huge
   for i = 2, #curve.x do
      local gap = math.abs(curve.x[i] - curve.x[i - 1])
      if gap > 0 and gap < least then least = gap end
   end
   return least < math.huge and least or 1
end

-- Each gives the parts of a curve's outline, and the opacity of its inside. `place` gives a point's pixel, or nothing.
local MARKS = {}

-- A value that cannot be shown breaks the line.
function MARKS.lines(curve, place)
   local parts, part = {}, nil
   for i = 1, #curve.x do
      local x, y = place(curve.x[i], curve.y[i])
      if x and not part then table.insert(parts, {}) end
      part = x and parts[#parts]
      if x then part[#part + 1], part[#part + 2] = x, y end
   end
   return parts
end

local function crosses(radius)
   return function(curve, place, parts)
      parts = parts or {}
      for i = 1, #curve.x do
         local x, y = place(curve.x[i], curve.y[i])
         if x then parts[#parts + 1] = {x - radius, y, x + radius, y, x, y, x, y - radius, x, y + radius} end
      end
      return parts
   end
end
MARKS.points, MARKS.dots = crosses(3), crosses(0.7)

function MARKS.linespoints(curve, place) return MARKS.points(curve, place, MARKS.lines(curve, place)) end

function MARKS.boxes(curve, place)
   local parts, half = {}, boxWidth(curve) / 2
   for i = 1, #curve.x do
      local left, top = place(curve.x[i] - half, curve.y[i])
      local right, base = place(curve.x[i] + half, curve.y[i]), select(2, place(curve.x[i], 0))
      if left and right then table.insert(parts, rectangle(left, top, right, base or BOTTOM)) end
   end
   return parts, 0.4
end

function MARKS.vectors(curve, place)
   local parts = {}
   for i = 1, #curve.x do
      local x1, y1 = place(curve.x[i], curve.y[i])
      local x2, y2 = place(curve.x2[i], curve.y2[i])
      if x1 and x2 then
         local dx, dy = (x1 - x2) / 5, (y1 - y2) / 5
         table.insert(parts, {x1, y1, x2, y2})
         table.insert(parts, {x2 + dx - dy / 2, y2 + dy + dx / 2, x2, y2, x2 + dx + dy / 2, y2 + dy - dx / 2})
      end
   end
   return parts
end

function MARKS.band(curve, place)
   local outline, count = {}, #curve.x
   for step = 1, 2 * count do
      local i = math.min(step, 2 * count + 1 - step)
      local x, y = place(curve.x[i], (step <= count and curve.y or curve.y2)[i])
      if x then outline[#outline + 1], outline[#outline + 2] = x, y end
   end
   return {outline}, 0.4
end

-- The values that each axis must reach.
local function extents(chart)
   local xs, ys = {}, {}
   for _, curve in ipairs(chart.curves) do
      xs[#xs + 1], ys[#ys + 1] = curve.x, curve.y
      xs[#xs + 1], ys[#ys + 1] = curve.x2, curve.y2
      if curve.style == 'boxes' and #curve.x > 0 then
         local half = boxWidth(curve) / 2
         xs[#xs + 1], ys[#ys + 1] = {curve.x[1] - half, curve.x[#curve.x] + half}, {0}
      end
   end
   return xs, ys
end

local function text(x, y, align, words, fields)
   local shape = {x = x, y = y, align = align, text = tostring(words), size = 12, fill = BLACK}
   for name, value in pairs(fields or {}) do shape[name] = value end
   return shape
end

local function colorOf(curve, number) return COLORS[((curve.color or number) - 1) % #COLORS + 1] end

local function addLegend(shapes, chart)
   local entries, across, down = {}, unpack(chart.legend or {'right', 'top'})
   for number, curve in ipairs(chart.curves) do
      if (curve.title or '') ~= '' then table.insert(entries, {curve.title, colorOf(curve, number)}) end
   end
   if across == 'off' then return end
   local align = ({left = 0, center = 0.5})[across] or 1
   local share = ({bottom = 1, middle = 0.5})[down] or 0
   local x, top = LEFT + 10 + align * (RIGHT - LEFT - 20), TOP + share * (BOTTOM - TOP - 16 * #entries - 10)
   for row, entry in ipairs(entries) do
      table.insert(shapes, text(x, top + 16 * row, align, entry[1], {fill = entry[2]}))
   end
end

-- Rows count from 0 at the top, as gnuplot draws them. The colours' scale takes some of the chart's width.
local function addMatrix(shapes, matrix)
   local right, height = RIGHT - 70, BOTTOM - TOP
   table.insert(shapes, {pixels = matrix.pixels, x = LEFT, y = TOP, width = right - LEFT, height = height})
   table.insert(shapes, {pixels = matrix.colors, x = right + 10, y = TOP, width = 14, height = height})
   table.insert(shapes, text(right + 28, TOP + 10, 0, ('%.4g'):format(matrix.high)))
   table.insert(shapes, text(right + 28, BOTTOM, 0, ('%.4g'):format(matrix.low)))
   return right, {-0.5, matrix.pixels:size(3) - 0.5}, {matrix.pixels:size(2) - 0.5, -0.5}
end

---@param chart Chart
---@return Drawing
return function(chart)
   local shapes, right, xrange, yrange = {}, RIGHT, chart.xrange, chart.yrange
   if chart.matrix then right, xrange, yrange = addMatrix(shapes, chart.matrix) end
   local xs, ys = extents(chart)
   local across, xTicks = axis(LEFT, right, xs, xrange, chart.logx)
   local down, yTicks = axis(BOTTOM, TOP, ys, yrange, chart.logy)
   local function add(shape) table.insert(shapes, shape) end

   if not chart.isBare then
      local rules = {}
      for _, x in ipairs(xTicks) do
         table.insert(rules, {across(x), BOTTOM, across(x), chart.grid and TOP or BOTTOM - 5})
         add(text(across(x), BOTTOM + 16, 0.5, ('%g'):format(x)))
      end
      for _, y in ipairs(yTicks) do
         table.insert(rules, {LEFT, down(y), chart.grid and right or LEFT + 5, down(y)})
         add(text(LEFT - 6, down(y) + 4, 1, ('%g'):format(y)))
      end
      add{parts = rules, stroke = chart.grid and GREY or BLACK}
      add{parts = {rectangle(LEFT, TOP, right, BOTTOM)}, stroke = BLACK}
   end
   add(text(WIDTH / 2, 22, 0.5, chart.title or '', {size = 13}))
   add(text((LEFT + right) / 2, HEIGHT - 12, 0.5, chart.xlabel or ''))
   add(text(16, (TOP + BOTTOM) / 2, 0.5, chart.ylabel or '', {isVertical = true}))

   local function place(x, y)
      x, y = across(x), down(y)
      if x and y then return x, y end
      return nil
   end
   local clip = {LEFT - 4, TOP - 4, right - LEFT + 8, BOTTOM - TOP + 8}
   for number, curve in ipairs(chart.curves) do
      local color, parts, opacity = colorOf(curve, number), MARKS[curve.style](curve, place)
      local fill = opacity and {color[1], color[2], color[3], opacity}
      add{parts = parts, stroke = color, fill = fill, lineWidth = 1.5, clip = clip}
   end
   addLegend(shapes, chart)
   return {width = WIDTH, height = HEIGHT, shapes = shapes}
end
