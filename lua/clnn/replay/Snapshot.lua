-- A snapshot of the Lua values that some steps of a pass use, which can say quickly whether any has changed since.
-- It keeps none of them alive. What a tensor stands for is checked by the recording itself, in src/runtime.

local ofDeviceTensor = require('clcore.elements').ofDeviceTensor
local stock = require 'clnn.replay.stock'

local Snapshot = {}
Snapshot.__index = Snapshot

local WEAK_VALUES, LongStorage = {__mode = 'v'}, torch.getmetatable 'torch.LongStorage'

-- Stands for nil, so that nil itself means that the value has been collected.
local NIL = {}

-- What is seen of a module is all its fields, except that the forward pass has no use for its gradInput.
local function unusedField(pass)
   return pass.order == 1 and 'gradInput' or NIL
end

local function addField(self, holder, key)
   local fields, value = self.fields, holder[key]
   local at = self.fieldCount * 3
   fields[at + 1], fields[at + 2], fields[at + 3] = holder, key, value == nil and NIL or value
   self.fieldCount = self.fieldCount + 1
   return value
end

-- Adds all that can be reached from a value. Gives false if there is something that cannot be watched.
local function addValue(self, value, found)
   local kind, class = type(value), getmetatable(value)
   if kind == 'function' or kind == 'thread' or kind == 'cdata' then return false end
   if kind ~= 'table' and kind ~= 'userdata' or found[value] then return true end
   found[value] = true
   if ofDeviceTensor[class] then
      table.insert(found.tensors, value)
      return true
   elseif class == LongStorage then
      table.insert(self.storageLengths, value:size())
      self.storages[#self.storageLengths] = value
      for i = 1, value:size() do addField(self, value, i) end
      return true
   elseif kind == 'userdata' then
      return torch.isTensor(value) and value:nElement() == 0
   elseif class and not stock.isClass(class) then
      return false
   end

   local entries, at, children = self.entries, self.entryCount, {}
   entries[at + 1], entries[at + 2], at = value, class or NIL, at + 2
   for key, item in pairs(value) do
      if key ~= self.unused then
         entries[at + 1], entries[at + 2], at = key, item, at + 2
         table.insert(children, item)
      end
   end
   entries[at + 1], self.entryCount = NIL, at + 1
   for _, child in ipairs(children) do
      if not addValue(self, child, found) then return false end
   end
   return true
end

--- A snapshot for the steps from `first` to `last`, and a list of the device tensors in it; or nil if those steps
-- involve something other than stock modules, device tensors and plain data.
function Snapshot.take(network, pass, values, first, last)
   local self = setmetatable({
      unused = unusedField(pass),
      fields = setmetatable({}, WEAK_VALUES), -- single fields: the table, the key and the value of each
      fieldCount = 0,
      entries = setmetatable({}, WEAK_VALUES), -- whole tables: each with its class, its keys and values, and NIL
      entryCount = 0,
      storages = setmetatable({}, WEAK_VALUES),
      storageLengths = {},
   }, Snapshot)
   local found, isWatched = {tensors = {}}, true
   local function watch(value) isWatched = isWatched and addValue(self, value, found) end
   local function watchField(holder, key, isShallow)
      local value = addField(self, holder, key)
      if not isShallow then watch(value) end
   end
   for i = first, last do
      local module, isFedFromOutside = pass.moduleAt(network, i), false
      for _, source in ipairs(pass.sources[i]) do
         if type(source) ~= 'number' or source < first then
            isFedFromOutside = true
            watch(values[source])
         end
      end
      if module and pass.onlyAccumulates and stock.hasNothingToAccumulate(module) then
         addField(self, pass.nodes[i].data, 'module')
         addField(self, module, 'accGradParameters')
      else
         pass.fields(network, i, watchField, isFedFromOutside)
      end
   end
   if isWatched then return self, found.tensors end
end

local function tablesHold(entries, count, unused)
   local at = 1
   while at <= count do
      local holder = entries[at]
      if not holder or (getmetatable(holder) or NIL) ~= entries[at + 1] then return false end
      at = at + 2
      for key, item in pairs(holder) do
         if key ~= unused then
            if key ~= entries[at] or item ~= entries[at + 1] then return false end
            at = at + 2
         end
      end
      if entries[at] ~= NIL then return false end
      at = at + 1
   end
   return true
end

function Snapshot:holds()
   for i = 1, #self.storageLengths do
      local storage = self.storages[i]
      if not storage or storage:size() ~= self.storageLengths[i] then return false end
   end
   local fields = self.fields
   for at = 1, self.fieldCount * 3, 3 do
      local holder = fields[at]
      if not holder then return false end
      local value = holder[fields[at + 1]]
      if value == nil then value = NIL end
      if value ~= fields[at + 2] then return false end
   end
   return tablesHold(self.entries, self.entryCount, self.unused)
end

-- These loops see every type of value, which would make the compiler's traces slower than the interpreter.
jit.off(tablesHold)
jit.off(Snapshot.holds)

local function alike(first, second, count)
   for at = 1, count do
      local kind = type(first[at])
      -- An object that was replaced may have been collected already.
      local wasObject = kind == 'table' or kind == 'userdata' or kind == 'nil'
      if first[at] ~= second[at] and not (wasObject and first[at] ~= NIL and second[at] ~= NIL) then return false end
   end
   return true
end

--- Whether a later snapshot differs from this one only in that tensors and tables have been replaced by new ones.
function Snapshot:isLike(later)
   return self.fieldCount == later.fieldCount and self.entryCount == later.entryCount
      and alike(self.fields, later.fields, self.fieldCount * 3) and alike(self.entries, later.entries, self.entryCount)
end

return Snapshot
