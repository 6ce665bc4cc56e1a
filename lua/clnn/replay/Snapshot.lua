-- A snapshot of the Lua values that some steps of a pass use, which can say quickly whether any has changed since.
-- It keeps none of them alive. What a tensor stands for is checked by the recording itself, in src/runtime.

local checks = require 'clnn.replay.checks'
local ofDeviceTensor = require('clcore.elements').ofDeviceTensor
local stock = require 'clnn.replay.stock'

local Snapshot = {}
Snapshot.__index = Snapshot

local WEAK_VALUES, LongStorage = {__mode = 'v'}, torch.getmetatable 'torch.LongStorage'
local check, NIL = checks.byName, checks.NIL

-- What is seen of a module is all its fields, except that the forward pass has no use for its gradInput.
local function unusedField(pass)
   return pass.order == 1 and 'gradInput' or NIL
end

local function append(list, ...)
   local at, count = list.count, select('#', ...)
   for i = 1, count do list[at + i] = select(i, ...) end
   list.count = at + count
end

local function addField(self, holder, key)
   local value = holder[key]
   local isLink = type(key) == 'string' and type(value) == 'table'
   append(isLink and self.links or self.fields, holder, key, value == nil and NIL or value)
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
      append(self.storages, value, value:size())
      for i = 1, value:size() do append(self.storages, value[i]) end
      return true
   elseif kind == 'userdata' then
      return torch.isTensor(value) and value:nElement() == 0
   elseif class and not stock.isClass(class) then
      return false
   end

   local entries, at, children = self.entries, self.entries.count, {}
   append(class and self.classes or self.lengths, value, class or #value)
   entries[at + 1], at = value, at + 1
   for key, item in pairs(value) do
      if key ~= self.unused then
         entries[at + 1], entries[at + 2], at = key, item, at + 2
         table.insert(children, item)
      end
   end
   entries[at + 1], entries.count = NIL, at + 1
   for _, child in ipairs(children) do
      if not addValue(self, child, found) then return false end
   end
   return true
end

-- For a list of which only the items are read. Gives false unless they are all device tensors.
local function addTensorList(self, list)
   if type(list) ~= 'table' or getmetatable(list) then return false end
   for i = 1, #list do
      if not ofDeviceTensor[getmetatable(list[i])] then return false end
   end
   append(self.lengths, list, #list)
   for i = 1, #list do append(self.items, list, i, list[i]) end
   return true
end

-- For a node whose module has no parameters. The methods of stock classes are watched in stock.lua.
local function addIdleModule(self, data, module)
   local class = getmetatable(module)
   if stock.isClass(class) and rawget(module, 'accGradParameters') == nil then
      return append(self.idleModules, data, module, class)
   end
   addField(self, data, 'module')
   addField(self, module, 'accGradParameters')
end

--- A snapshot for the steps from `first` to `last`, and a list of the device tensors in it; or nil if those steps
-- involve something other than stock modules, device tensors and plain data.
function Snapshot.take(network, pass, values, first, last)
   local self = setmetatable({unused = unusedField(pass)}, Snapshot)
   for name in pairs(check) do self[name] = setmetatable({count = 0}, WEAK_VALUES) end
   local found, isWatched = {tensors = {}}, true
   local function watch(value) isWatched = isWatched and addValue(self, value, found) end
   local function watchField(holder, key, depth)
      local value = addField(self, holder, key)
      if depth == 'list' and addTensorList(self, value) then
         for _, tensor in ipairs(value) do watch(tensor) end
      elseif depth ~= 'shallow' then
         watch(value)
      end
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
         addIdleModule(self, pass.nodes[i].data, module)
      else
         pass.fields(network, i, watchField, isFedFromOutside)
      end
   end
   if isWatched then return self, found.tensors end
end

function Snapshot:holds()
   return check.links(self.links) and check.classes(self.classes) and check.lengths(self.lengths)
      and check.items(self.items) and check.idleModules(self.idleModules) and check.storages(self.storages)
      and check.fields(self.fields) and check.entries(self.entries, self.unused)
end

local function alike(first, second)
   for at = 1, first.count do
      local kind = type(first[at])
      -- An object that was replaced may have been collected already.
      local wasObject = kind == 'table' or kind == 'userdata' or kind == 'nil'
      if first[at] ~= second[at] and not (wasObject and first[at] ~= NIL and second[at] ~= NIL) then return false end
   end
   return first.count == second.count
end

--- Whether a later snapshot differs from this one only in that tensors and tables have been replaced by new ones.
function Snapshot:isLike(later)
   for name in pairs(check) do
      if not alike(self[name], later[name]) then return false end
   end
   return true
end

return Snapshot
