-- Writes rows of figures to a file, in columns that end with tabs. `symbols` keeps each column's values.

local Logger = torch.class('optim.Logger')

function Logger:__init(name, timestamped)
   self.name, self.symbols, self.file = name or 'stdout', {}, io.stdout
   if not name then return end
   paths.mkdir(paths.dirname(name))
   -- Windows allows no colon in a name.
   if timestamped then name = name .. os.date(paths.is_win() and '-%Y_%m_%d_%H-%M-%S' or '-%Y_%m_%d_%X') end
   self.epsfile = name .. '.eps'
   local file, problem = io.open(name, 'wb')
   self.file = file or error('optim.Logger: cannot write ' .. problem, 0)
end

local function writeRow(self, row)
   for _, key in ipairs(self.columns) do
      local value = row[key]
      self.file:write(type(value) == 'number' and ('%11.4e'):format(value) or tostring(value or ''), '\t')
   end
   self.file:write('\n')
   self.file:flush()
end

-- `names` maps the key of each column in a row to its heading.
function Logger:setNames(names)
   self.names, self.columns = names, {}
   for key in pairs(names) do
      table.insert(self.columns, key)
      self.symbols[key] = {}
   end
   table.sort(self.columns)
   writeRow(self, names)
   return self
end

function Logger:add(row)
   if not self.names then
      local names = {}
      for key in pairs(row) do names[key] = tostring(key) end
      self:setNames(names)
   end
   for key in pairs(row) do
      if not self.symbols[key] then error('optim.Logger: there is no column ' .. tostring(key), 2) end
   end
   for key, value in pairs(row) do table.insert(self.symbols[key], value) end
   writeRow(self, row)
end

-- A style of gnuplot's for each column, by its key or heading.
function Logger:style(styles)
   self.styles = styles
   return self
end

function Logger:setlogscale(logarithmic)
   self.logscale = logarithmic
   return self
end

-- Whether the chart is also shown in the display folder.
function Logger:display(shown)
   self.showPlot = shown
   return self
end

local figures = setmetatable({}, {__mode = 'k'})

--- Writes NAME.eps, with the companions' gnuplot. A missing chart is no reason to end a training run.
function Logger:plot()
   if not package.searchpath('companions.gnuplot.Figure', package.path) then
      if not self.warned then io.stderr:write('optim.Logger: charts need the rock cltorch-companions\n') end
      self.warned = true
      return
   end
   local series, styles = {}, self.styles or {}
   for _, key in ipairs(self.columns or {}) do
      local style, values = styles[key] or styles[self.names[key]] or '+', torch.DoubleTensor(#self.symbols[key])
      for i, value in ipairs(self.symbols[key]) do values[i] = tonumber(value) or 0 / 0 end
      table.insert(series, {tostring(self.names[key]), values, style[1] or style})
   end
   if #series == 0 then return end
   local figure = figures[self] or require 'companions.gnuplot.Figure'.new(nil, self.epsfile, 'eps')
   figures[self], figure.pane = figure, self.showPlot ~= false and self.name or nil
   local curves = require 'companions.gnuplot.data'.curves('optim.Logger:plot', series)
   figure.chart = {curves = curves, grid = true, logy = self.logscale}
   figure:update()
end
