-- Writes rows of figures to a file, in columns that end with tabs. `symbols` keeps each column's values.
local paths = require 'paths'

local Logger = torch.class('optim.Logger')

function Logger:__init(name, timestamped)
   self.name, self.symbols, self.file = name or 'stdout', {}, io.stdout
   if not name then return end
   paths.mkdir(paths.dirname(name))
   local file, problem = io.open(timestamped and name .. os.date('-%Y_%m_%d_%X') or name, 'w')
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

for _, plotSetting in ipairs{'style', 'setlogscale', 'display'} do
   Logger[plotSetting] = function(self) return self end
end

-- A missing chart is no reason to end a training run.
function Logger:plot()
   if not self.warned then io.stderr:write('optim.Logger: the standalone host cannot plot ', self.name, '\n') end
   self.warned = true
end
