-- Writes rows of figures to a file, in columns that end with tabs. `symbols` keeps each column's values.
local drawChart = require 'optim.chart'

local Logger = torch.class('optim.Logger')

function Logger:__init(name, timestamped)
   self.name, self.symbols, self.file = name or 'stdout', {}, io.stdout
   if not name then return end
   paths.mkdir(paths.dirname(name))
   if timestamped then name = name .. os.date '-%Y_%m_%d_%X' end
   self.epsfile = name .. '.eps'
   local file, problem = io.open(name, 'w')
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

-- Charts only ever go to a file, so the setting is just kept.
function Logger:display(shown)
   self.showPlot = shown
   return self
end

-- A missing chart is no reason to end a training run.
local function draw(self)
   local curves, styles = {}, self.styles or {}
   for _, key in ipairs(self.columns or {}) do
      local style = styles[key] or styles[self.names[key]] or '+'
      if #self.symbols[key] > 0 then
         table.insert(curves, {title = self.names[key], values = self.symbols[key], style = style[1] or style})
      end
   end
   if #curves == 0 then return end
   local problem = not self.epsfile and 'the log has no file' or drawChart(self.epsfile, curves, self.logscale)
   if problem and not self.warned then
      io.stderr:write(('optim.Logger: no chart of %s: %s\n'):format(self.name, problem))
   end
   self.warned = self.warned or problem
end

-- Each chart starts a gnuplot, and some programs ask for one at every step. So after a first second, charts get this
-- share of the program's time. One that is skipped is drawn by a later call, or when the program ends.
local SHARE_OF_TIME = 0.1
local clock, secondsDrawing = torch.Timer(), 0
local skipped = {}

local atExit = newproxy(true)
getmetatable(atExit).__gc = function()
   for logger in pairs(skipped) do draw(logger) end
end
debug.getregistry()[atExit] = true

--- Writes NAME.eps.
function Logger:plot()
   local start = clock:time().real
   skipped[self] = secondsDrawing > 1 + SHARE_OF_TIME * start or nil
   if skipped[self] then return end
   draw(self)
   secondsDrawing = secondsDrawing + clock:time().real - start
end
