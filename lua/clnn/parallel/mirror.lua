-- Keeps the copies of a module on other devices alike with the module itself, whatever a program does to that.
--
-- After each pass, `note` records the module's fields. Whatever differs before the next pass was changed by the
-- program, and `sendChanges` gives it to the copies. Weights and running statistics go in buckets, by `sendTensors`.

local buckets = require 'clnn.parallel.buckets'
local descriptions = require 'clcore.nn.descriptions'
local placement = require 'clnn.parallel.placement'

local mirror = {}

-- Containers such as Sequential set these between passes too.
local RESULTS = {output = true, gradInput = true}

local function isPlain(value)
   return value == nil or type(value) == 'number' or type(value) == 'boolean' or type(value) == 'string'
end

local function isSame(a, b)
   local areBothNaN = a ~= a and b ~= b
   return rawequal(a, b) or areBothNaN
end

-- The tensors of a stock module are weights, statistics, or buffers that its passes fill. Those of any other module
-- may be settings, such as a mask.
local function isStock(object)
   local package, name = torch.type(object):match '^(%w+)%.(.*)'
   if package ~= 'cudnn' and not (package == 'nn' and descriptions[name]) then return false end
   for _, value in pairs(object) do
      if type(value) == 'function' then return false end
   end
   return true
end

-- A tensor over the values of a tensor or a storage, or nil for anything else.
local function asTensor(value)
   if torch.isTensor(value) then return value end
   if not torch.isStorage(value) then return nil end
   return torch.getmetatable((torch.type(value):gsub('Storage$', 'Tensor'))).new(value)
end

local function storageOf(tensor)
   return tensor:nElement() > 0 and torch.pointer(tensor:storage())
end

-- The storages of the weights, statistics and gradients, which pass between the devices in buckets.
local function bucketedStorages(network)
   local storages = {}
   for _, tensors in ipairs{placement.learnt(network), buckets.gradients(network)} do
      for _, tensor in ipairs(tensors) do storages[storageOf(tensor)] = true end
   end
   return storages
end

local function extended(path, key)
   local longer = {unpack(path)}
   table.insert(longer, key)
   return longer
end

-- A path is a position among the network's modules, and then the keys that lead on from that module.
local function follow(modules, path)
   local value = modules
   for _, key in ipairs(path) do value = type(value) == 'table' and rawget(value, key) or nil end
   return value
end

--- Records the fields of a network's modules and of the tables in them, and the values of the tensors that may be
-- settings. `previous`, the last record, gives its memory to this one.
function mirror.note(network, previous)
   local notes = {modules = network:listModules(), tables = {}, snapshots = {}}
   local seen, bucketed = {}, nil

   local function noteValues(value, path)
      local tensor = asTensor(value)
      if not tensor then return end
      bucketed = bucketed or bucketedStorages(network)
      if bucketed[storageOf(tensor)] or tensor:nElement() == 0 then return end
      local last = previous and previous.snapshots[value]
      local values = last and last.values:resizeAs(tensor):copy(tensor) or tensor:clone()
      notes.snapshots[value] = {values = values, path = path}
   end

   local function noteTable(object, path, isInStock)
      local fields = {}
      table.insert(notes.tables, {object = object, class = getmetatable(object), fields = fields, path = path})
      if torch.typename(object) then isInStock = isStock(object) end
      -- A graph's modules are in the list, and its nodes hold only the values of a pass.
      local isGraph = rawget(object, 'forwardnodes') ~= nil
      for key, value in pairs(object) do
         fields[key] = value
         if not (isPlain(value) or seen[value] or RESULTS[key] or isGraph) and isPlain(key) then
            if type(value) == 'table' then
               seen[value] = true
               noteTable(value, extended(path, key), isInStock)
            elseif not isInStock or key == 'weights' then -- a criterion's weights for its classes
               noteValues(value, extended(path, key))
            end
         end
      end
   end

   for _, module in ipairs(notes.modules) do seen[module] = true end
   for position, module in ipairs(notes.modules) do noteTable(module, {position}) end
   return notes
end

-- Adds the changed numbers, flags and strings of one table to `changes`. Returns false if anything else has changed.
local function findChangedFields(note, changes)
   if getmetatable(note.object) ~= note.class then return false end
   for _, fields in ipairs{note.object, note.fields} do
      for key in pairs(fields) do
         local now, before = rawget(note.object, key), note.fields[key]
         if not RESULTS[key] and not isSame(now, before) then
            if not (isPlain(key) and isPlain(now) and isPlain(before)) then return false end
            table.insert(changes, {path = note.path, key = key, value = now})
         end
      end
   end
   return true
end

-- A NaN counts as equal to a NaN, since a buffer may hold some where nothing has written to it.
local function haveSameValues(a, b)
   if torch.type(a) == 'torch.HalfTensor' then a, b = a:float(), b:float() end
   local eitherIsNumber = a:eq(a):add(b:eq(b))
   return a:ne(b):cmul(eitherIsNumber):max() == 0
end

-- The tensors that were written to since `notes`, each with its path; or nil if one has another size.
local function findEditedTensors(notes)
   local edits = {}
   for value, snapshot in pairs(notes.snapshots) do
      local tensor = asTensor(value)
      if not tensor:isSameSizeAs(snapshot.values) then return nil end
      if not haveSameValues(tensor, snapshot.values) then
         table.insert(edits, {path = snapshot.path, tensor = tensor})
      end
   end
   return edits
end

local function applyChanges(copy, changes, edits, moduleCount)
   local modules = copy:listModules()
   if #modules ~= moduleCount then return false end
   for _, change in ipairs(changes) do
      local object = follow(modules, change.path)
      if type(object) ~= 'table' then return false end
      object[change.key] = change.value
   end
   for _, edit in ipairs(edits) do
      local tensor = asTensor(follow(modules, edit.path))
      if not (tensor and tensor:isSameSizeAs(edit.tensor)) then return false end
      tensor:copy(edit.tensor)
   end
   return true
end

--- Gives the copies each number, flag and string that has changed since `notes`, and the values of each tensor that
-- was edited in place. Returns false after any other change, such as a new tensor or module: then the copies must be
-- made anew.
function mirror.sendChanges(network, notes, copies)
   local modules, changes = network:listModules(), {}
   if #modules ~= #notes.modules then return false end
   for i, module in ipairs(modules) do
      if not rawequal(module, notes.modules[i]) then return false end
   end
   for _, note in ipairs(notes.tables) do
      if not findChangedFields(note, changes) then return false end
   end
   local edits = findEditedTensors(notes)
   if not edits then return false end
   if #changes == 0 and #edits == 0 then return true end
   for _, copy in ipairs(copies) do
      if not applyChanges(copy, changes, edits, #modules) then return false end
   end
   return true
end

-- Sends the buckets of `tensors` to the lists in `targets`. Unless `isForced`, it skips each bucket whose values are
-- those of the last time, which `sent` keeps on the module's own device.
local function send(tensors, targets, sent, isForced)
   for number, bucket in ipairs(buckets.plan(tensors)) do
      local values, last = buckets.pack(bucket, tensors, sent), sent[number]
      local fits = getmetatable(last) == getmetatable(values) and last:isSameSizeAs(values)
      if isForced or not (fits and last:equal(values)) then
         sent[number] = fits and last:copy(values) or buckets.duplicate(values)
         for _, target in ipairs(targets) do buckets.write(values, bucket, target.tensors, target.space) end
      end
   end
end

local function areAlike(tensors, others)
   for i, tensor in ipairs(tensors) do
      if not (others[i] and tensor:isSameSizeAs(others[i])) then return false end
   end
   return #tensors == #others
end

--- Gives the replicas those of the network's tensors that `list(module)` finds. `sent` is a table for what it needs to
-- remember. Returns false if their sizes differ: then the copies must be made anew.
function mirror.sendTensors(network, replicas, list, sent, isForced)
   local tensors, targets = list(network), {}
   for i, replica in ipairs(replicas) do
      targets[i] = {tensors = list(replica.module), space = replica}
      if not areAlike(tensors, targets[i].tensors) then return false end
   end
   send(tensors, targets, sent, isForced)
   return true
end

return mirror
