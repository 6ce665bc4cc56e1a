-- Walks all the Lua state that some steps may read, before they run, and makes a guard for each thing that it finds.
--
-- Of a module it walks only the fields that the record of its class lists. Tables are known by their numbers, as in the
-- guards. Once it meets something that cannot be guarded, `isRefused` is set, and the rest of the walk does nothing.

local Guards = require 'clcore.Guards'
local hostObjects = require 'clnn.replay.hostObjects'
local nodes = require 'clnn.replay.passes.nodes'
local ofDeviceTensor = require('clcore.elements').ofDeviceTensor
local records = require 'clnn.records'
local wiring = require 'clcore.graph.wiring'

-- Compiling code that branches this much costs more than it saves, and fills LuaJIT's cache, which is then emptied.
jit.off(true, true)

local Walk = {}
Walk.__index = Walk

-- A larger table would cost more to guard than the steps do to run.
local MOST_ENTRIES = 4096

-- For each of a network's methods, those that it calls on the modules in it.
local CALLED = {
   updateOutput = {'forward', 'updateOutput'},
   updateGradInput = {'updateGradInput'},
   accGradParameters = {'accGradParameters'},
   backward = {'backward', 'updateGradInput', 'accGradParameters'},
}

--- The tables in `roots` get the first numbers. `method` is that of the pass.
function Walk.new(roots, method)
   local self = setmetatable({
      method = method, guards = Guards.new(#roots),
      tables = {}, tensors = {}, numberOf = {},
      fields = {},        -- for each table, by key, the value that was there, or `Walk.NIL`
      extents = {},       -- for each table, 'list' if all its items were walked, and 'all' if all its entries were
      modules = {},       -- the numbers of the tables that are modules or criteria, as a set
      tensorClasses = {}, -- as a set
      recordOf = {},      -- for each module's number, the record of its class, if its methods may be called
      records = {},       -- those of the classes whose methods may be called, as a set
      hostObjects = {},   -- `{holder, key, description}` of each storage or empty tensor on the host
      setsSizes = {},     -- for each module's number, that key of its record, if the pass is the forward one
      compared = {},      -- `{holder, key}` of each field whose tensors a module compares by identity
      graphs = {},        -- `{number, wiring}` of each graph
      numbers = {},       -- `{holder, key, value, step}` of each field that is a number; the caller sets `step`
      isConstant = {},
   }, Walk)
   for number, root in ipairs(roots) do
      self.tables[number], self.numberOf[root], self.fields[number] = root, number, {}
   end
   return self
end

Walk.NIL = {}

function Walk.isPlainKey(key)
   return type(key) == 'string' or type(key) == 'number' and key % 1 == 0 and math.abs(key) < 2 ^ 31
end

function Walk:refuse()
   self.isRefused = true
end

--- Guards an entry of a table that is not part of a network, such as a class.
function Walk:constant(holder, key)
   local keys = self.isConstant[holder] or {}
   if keys[key] then return end
   self.isConstant[holder] = keys
   keys[key] = true
   self.guards:equal(holder, key, rawget(holder, key))
end

-- Guards what a class has or inherits under a name. Gives that, and the class that has it.
function Walk:inherited(class, name)
   while class do
      self:constant(class, name)
      if rawget(class, name) ~= nil then return rawget(class, name), class end
      class = getmetatable(class)
   end
end

local function numberFor(self, list, value)
   if not self.numberOf[value] then
      table.insert(list, value)
      self.numberOf[value] = #list
   end
   return self.numberOf[value]
end

local function addGuard(self, holder, key, value)
   local kind, class = type(value), getmetatable(value)
   if kind == 'nil' or kind == 'string' or kind == 'boolean' or kind == 'number' and value == value then
      self.guards:equal(holder, key, value)
      if kind == 'number' then table.insert(self.numbers, {holder, key, value, self.step}) end
   elseif kind == 'table' then
      local number = numberFor(self, self.tables, value)
      self.guards:table(holder, key, number, debug.getmetatable(value))
      self.fields[number] = self.fields[number] or {}
   elseif ofDeviceTensor[class] then
      self.guards:tensor(holder, key, numberFor(self, self.tensors, value), class)
      if not self.tensorClasses[class] then
         self.tensorClasses[class] = true
         self:constant(class, 'THNN')
      end
   else
      local description = kind == 'userdata' and hostObjects.describe(value)
      if description then table.insert(self.hostObjects, {holder, key, description}) else self:refuse() end
   end
end

--- Guards a field, but not what is inside it. Gives the number of the table that is there, if one is.
function Walk:link(holder, key)
   if self.isRefused or not holder then return self:refuse() end
   local value, fields = rawget(self.tables[holder], key), self.fields[holder]
   if fields[key] == nil then
      if value == nil then fields[key] = Walk.NIL else fields[key] = value end
      addGuard(self, holder, key, value)
   end
   return type(value) == 'table' and self.numberOf[value] or nil
end

--- Guards a field, and all that is inside it.
function Walk:value(holder, key)
   local number = self:link(holder, key)
   if number then self:object(number) end
end

--- As `value`, for a list of which only the numbered items are used.
function Walk:list(holder, key)
   local number = self:link(holder, key)
   if not number or self.extents[number] then return end
   self.extents[number] = 'list'
   local count = #self.tables[number]
   if count > MOST_ENTRIES or getmetatable(self.tables[number]) then return self:refuse() end
   for i = 1, count + 1 do self:value(number, i) end
end

local function walkEntries(self, number)
   local keys = {}
   for key in next, self.tables[number] do
      keys[#keys + 1] = key
      if #keys > MOST_ENTRIES or not Walk.isPlainKey(key) then return self:refuse() end
   end
   self.extents[number] = 'all'
   self.guards:entryCount(number, #keys)
   for _, key in ipairs(keys) do self:value(number, key) end
end

--- Guards a method of the network whose steps are walked. It must be one that a stock container has.
function Walk:stockMethod(network, name)
   self:link(network, name)
   local method = self:inherited(getmetatable(self.tables[network]), name)
   local stock = records.of(torch.getmetatable 'nn.Sequential').methods
   if not stock or method ~= stock[name] then self:refuse() end
end

-- Whether a module leaves all that this pass calls on it to nn.Module, which does nothing.
local function inheritsPass(module, method)
   local defaults = records.of(torch.getmetatable 'nn.Module').methods
   for _, name in ipairs(CALLED[method]) do
      if not defaults or module[name] ~= defaults[name] then return false end
   end
   return true
end

--- Whether a field holds no module, or one that does nothing in this pass.
function Walk:isIdle(holder, key)
   local module = not self.isRefused and rawget(self.tables[holder], key)
   return not module or inheritsPass(module, self.method)
end

-- Containers read the results of the modules in them. But no stock criterion's gradient depends on its last loss.
local function walkResults(self, number, record)
   local isStockCriterion = record and not record.isProgramsOwn and torch.isTypeOf(self.tables[number], 'nn.Criterion')
   if not (isStockCriterion and self.method == 'updateGradInput') then self:value(number, 'output') end
   if self.method ~= 'updateOutput' then self:value(number, 'gradInput') end
end

local function walkGraph(self, number)
   local network = self.tables[number]
   local own = wiring.of(network, self.method)
   self:value(number, 'nInputs')
   self:value(number, 'verbose')
   if network.verbose then return self:refuse() end
   for position = 1, own.count do nodes.walkNode(self, number, position) end
   table.insert(self.graphs, {number, own})
end

-- What a class has in place of a field must be a method, a plain value, or a list of those.
local function walkDefault(self, default)
   local kind = type(default)
   if kind == 'userdata' or kind == 'table' and getmetatable(default) then return self:refuse() end
   for i = 1, kind == 'table' and #default + 1 or 0 do
      self:constant(default, i)
      walkDefault(self, default[i])
   end
end

local function walkField(self, number, name)
   local module = self.tables[number]
   if name == 'modules' then return self:list(number, name) end
   self:value(number, name)
   if rawget(module, name) ~= nil then return end
   walkDefault(self, (self:inherited(getmetatable(module), name)))
end

local function walkModule(self, number)
   local module = self.tables[number]
   local record = records.of(getmetatable(module))
   self.modules[number] = true
   walkResults(self, number, record)
   if inheritsPass(module, self.method) then
      for _, name in ipairs(CALLED[self.method]) do
         self:link(number, name)
         self:inherited(getmetatable(module), name)
      end
      return
   end
   if not (record and record.replay) then return self:refuse() end

   for _, each in ipairs{record, unpack(record.others)} do
      if not each.methods then return self:refuse() end
      self.records[each] = true
   end
   for name in pairs(record.methods) do
      if rawget(module, name) ~= nil then return self:refuse() end
   end
   self.recordOf[number] = record
   if self.method == 'updateOutput' then self.setsSizes[number] = record.setsSizes end
   if rawget(module, 'forwardnodes') then return walkGraph(self, number) end
   for _, name in ipairs(record.replay) do walkField(self, number, name) end
   for _, name in ipairs(record.compares) do table.insert(self.compared, {number, name}) end
end

--- Guards all that is inside the table of this number.
function Walk:object(number)
   if self.isRefused or self.modules[number] or self.extents[number] == 'all' then return end
   if torch.typename(self.tables[number]) then walkModule(self, number) else walkEntries(self, number) end
end

local function holderOf(class, name)
   while class and rawget(class, name) == nil do class = getmetatable(class) end
   return class
end

--- Has a watch of `functions` note the calls of the modules' methods too.
function Walk:watchMethods(watch)
   for record in pairs(self.records) do
      for name, original in pairs(record.methods) do
         watch:add(holderOf(record.class, name) or record.class, name, original)
      end
   end
end

--- Guards the methods that the watch has seen called: neither a class nor a module may come to have another.
function Walk:guardCalledMethods(watch)
   local calledNames = {}
   for record in pairs(self.records) do
      calledNames[record] = {}
      for name in pairs(record.methods) do
         if watch:wasCalled(holderOf(record.class, name), name) then
            self:inherited(record.class, name)
            table.insert(calledNames[record], name)
         end
      end
   end
   for number, record in pairs(self.recordOf) do
      for _, name in ipairs(calledNames[record]) do self.guards:equal(number, name, nil) end
   end
end

--- Whether a pass could be captured with a module in it, going by the classes of the module and of those inside it.
function Walk.mayAccept(module, method)
   if inheritsPass(module, method) then return true end
   local record = records.of(getmetatable(module))
   if not (record and record.replay) then return false end
   for _, child in ipairs(rawget(module, 'modules') or {}) do
      if not Walk.mayAccept(child, method) then return false end
   end
   return true
end

return Walk
