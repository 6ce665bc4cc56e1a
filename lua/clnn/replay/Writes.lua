-- What some steps wrote to Lua's tables, so that a replay can write it again.
--
-- Tables and tensors are known by their numbers, as in the guards. Those that the steps made are numbered after the
-- others, and a replay makes them anew: a caller may keep or edit the ones that it was given last time.

local hostObjects = require 'clnn.replay.hostObjects'
local newTable = require 'table.new'
local ofDeviceTensor = require('clcore.elements').ofDeviceTensor
local Walk = require 'clnn.replay.Walk'

local Writes = {}
Writes.__index = Writes

local NIL = Walk.NIL

local Finder = {}
Finder.__index = Finder

-- Notes that a field has been given a value. It gives false if a replay could not give it the same.
function Finder:add(holder, key, value)
   local writes, class, kind = self.writes, getmetatable(value), type(value)
   if kind == 'table' then
      local number = self.numberOf[value] or not class and self:addTable(value)
      return number and writes:add('tables', holder, key, number)
   elseif ofDeviceTensor[class] then
      if not self.numberOf[value] then
         table.insert(self.madeTensors, value)
         self.numberOf[value] = writes.tensorCount + #self.madeTensors
      end
      return writes:add('tensors', holder, key, self.numberOf[value])
   end
   local isPlain = kind == 'nil' or kind == 'number' or kind == 'string' or kind == 'boolean'
   if value == nil then value = NIL end
   return isPlain and writes:add('plain', holder, key, value)
end

function Finder:addTable(value)
   table.insert(self.writes.madeLengths, #value)
   local number = self.writes.tableCount + #self.writes.madeLengths
   self.numberOf[value] = number
   for key, item in next, value do
      if not Walk.isPlainKey(key) or not self:add(number, key, item) then return false end
   end
   return number
end

-- A number that changes, such as a count of calls, would be another the next time.
function Finder:addChanges(walk, holder)
   local object, fields, extent = walk.tables[holder], walk.fields[holder], walk.extents[holder]
   for key, old in pairs(fields) do
      local value = rawget(object, key)
      local isSame = rawequal(value, old) or value == nil and old == NIL
      local isOnHost = type(old) == 'userdata' and not ofDeviceTensor[getmetatable(old)]
      if not isSame and not isOnHost then
         if type(value) == 'number' or not self:add(holder, key, value) then return false end
      end
   end
   for key, value in next, extent and object or {} do
      local isNew = fields[key] == nil and (extent == 'all' or type(key) == 'number')
      if isNew and not self:add(holder, key, value) then return false end
   end
   return true
end

-- Of the objects on the host, only the storages that a class lists under `setsSizes` may have changed. A replay then
-- fills them, and their guards no longer look at what is overwritten.
function Finder:addSizes(walk)
   for _, entry in ipairs(walk.hostObjects) do
      local holder, key, before = unpack(entry)
      local value = rawget(walk.tables[holder], key)
      if not hostObjects.matches(value, before) then
         local count = (walk.setsSizes[holder] or {})[key]
         local after = count and rawequal(value, walk.fields[holder][key]) and hostObjects.describe(value)
         if not after then return false end
         entry[3] = hostObjects.ignoring(before, count)
         if not hostObjects.matches(value, entry[3]) then return false end
         table.insert(self.writes.sizes, {holder, key, after})
      end
   end
   return true
end

--- Compares the state with a walk from before the steps ran. Their results are under the keys `exports` in the
-- table of the number `values`. It gives the writes and a list of the tensors that were made, or nil if a replay could
-- not do the same.
function Writes.find(walk, values, exports)
   local self = setmetatable({tables = {}, tensors = {}, plain = {}, sizes = {}, madeLengths = {}}, Writes)
   self.tableCount, self.tensorCount = #walk.tables, #walk.tensors
   local finder = setmetatable({
      writes = self, numberOf = setmetatable({}, {__index = walk.numberOf}), madeTensors = {},
   }, Finder)
   for holder = 1, #walk.tables do
      if not finder:addChanges(walk, holder) then return nil end
   end
   for _, key in ipairs(exports) do
      if not finder:add(values, key, walk.tables[values][key]) then return nil end
   end
   if finder:addSizes(walk) then return self, finder.madeTensors end
end

function Writes:add(kind, holder, key, value)
   local list = self[kind]
   local at = #list
   list[at + 1], list[at + 2], list[at + 3] = holder, key, value
   return true
end

--- Calls `visit(holder, key, kind, value)` for each write.
function Writes:each(visit)
   for _, kind in ipairs{'tables', 'tensors', 'plain'} do
      local list = self[kind]
      for at = 1, #list, 3 do visit(list[at], list[at + 1], kind, list[at + 2]) end
   end
end

-- As in Walk.lua.
for _, cold in ipairs{Finder.add, Finder.addTable, Finder.addChanges, Finder.addSizes, Writes.find, Writes.each} do
   jit.off(cold)
end

local function writeTables(list, tables)
   for at = 1, #list, 3 do rawset(tables[list[at]], list[at + 1], tables[list[at + 2]]) end
end

local function writeTensors(list, tables, tensors)
   for at = 1, #list, 3 do rawset(tables[list[at]], list[at + 1], tensors[list[at + 2]]) end
end

local function writePlain(list, tables)
   for at = 1, #list, 3 do
      local value = list[at + 2]
      if value == NIL then value = nil end
      rawset(tables[list[at]], list[at + 1], value)
   end
end

--- `tables` and `tensors` are those that the guards found, and `made` the tensors that the replay has made.
function Writes:redo(tables, tensors, made)
   local tableCount, tensorCount = self.tableCount, self.tensorCount
   for i = 1, #self.madeLengths do tables[tableCount + i] = newTable(self.madeLengths[i], 0) end
   for i = 1, #made do tensors[tensorCount + i] = made[i] end
   writeTables(self.tables, tables)
   writeTensors(self.tensors, tables, tensors)
   writePlain(self.plain, tables)
   hostObjects.fillAll(self.sizes, tables)
end

return Writes
