-- chart(rows, options): a line chart as SVG. The first number of each row is x, and each of the others is a series.

local escape = require 'companions.image.panes'.escape

local WIDTH, HEIGHT = 640, 400
local LEFT, RIGHT, TOP, BOTTOM = 70, 520, 15, 355
local COLORS = {'#1f77b4', '#d95f02', '#2ca02c', '#c51b7d', '#7570b3', '#8c564b', '#17a2b8', '#666666'}

local function isFinite(value)
   return type(value) == 'number' and math.abs(value) < math.huge
end

-- The least and the greatest of some columns.
local function rangeOf(rows, first, last)
   local low, high = math.huge, -math.huge
   for _, row in ipairs(rows) do
      for column = first, last do
         if isFinite(row[column]) then low, high = math.min(low, row[column]), math.max(high, row[column]) end
      end
   end
   if low > high then return 0, 1 end
   if low < high then return low, high end
   local margin = math.max(math.abs(low) / 2, 1)
   return low - margin, high + margin
end

-- Gives the place of a value between `start` and `finish`, and a few round values to mark.
local function axis(start, finish, low, high)
   local step = 10 ^ math.floor(math.log10((high - low) / 2))
   for _, factor in ipairs{2, 2.5} do
      if (high - low) / step > 8 then step = step * factor end
   end
   local ticks, first = {}, math.ceil(low / step)
   for index = 0, math.floor(high / step) - first do ticks[index + 1] = (first + index) * step end
   return function(value) return start + (finish - start) * (value - low) / (high - low) end, ticks
end

return function(rows, options)
   local parts, labels, columns = {}, options.labels or {}, 0
   local function add(pattern, ...) parts[#parts + 1] = pattern:format(...) end
   local function text(x, y, anchor, words, style)
      add('<text x="%.1f" y="%.1f" text-anchor="%s" %s>%s</text>', x, y, anchor, style or '', escape(words))
   end
   for _, row in ipairs(rows) do columns = math.max(columns, table.maxn(row)) end
   local across, xTicks = axis(LEFT, RIGHT, rangeOf(rows, 1, 1))
   local down, yTicks = axis(BOTTOM, TOP, rangeOf(rows, 2, columns))

   add('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-size="12">', WIDTH, HEIGHT)
   add '<rect width="100%%" height="100%%" fill="white"/>'
   for _, x in ipairs(xTicks) do
      add('<path d="M%.1f %dV%d" stroke="#ddd"/>', across(x), TOP, BOTTOM)
      text(across(x), BOTTOM + 16, 'middle', ('%g'):format(x))
   end
   for _, y in ipairs(yTicks) do
      add('<path d="M%d %.1fH%d" stroke="#ddd"/>', LEFT, down(y), RIGHT)
      text(LEFT - 6, down(y) + 4, 'end', ('%g'):format(y))
   end
   text((LEFT + RIGHT) / 2, HEIGHT - 10, 'middle', options.xlabel or labels[1] or '')
   text(-(TOP + BOTTOM) / 2, 14, 'middle', options.ylabel or '', 'transform="rotate(-90)"')

   for column = 2, columns do
      local color, points = COLORS[(column - 2) % #COLORS + 1], {}
      for _, row in ipairs(rows) do
         if isFinite(row[1]) and isFinite(row[column]) then
            points[#points + 1] = ('%.1f,%.1f'):format(across(row[1]), down(row[column]))
         end
      end
      add('<polyline points="%s" fill="none" stroke="%s" stroke-width="1.5"/>', table.concat(points, ' '), color)
      text(RIGHT + 10, TOP + 16 * (column - 1), 'start', labels[column] or 'Y' .. column - 1, 'fill="' .. color .. '"')
   end
   add '</svg>\n'
   return table.concat(parts, '\n')
end
