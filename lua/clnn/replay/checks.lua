-- The checks that a snapshot consists of. Each takes a flat list of what was seen, in which nil means that a value has
-- been collected, and says whether all is as it was. Most see the same types each time, so that they are compiled.

local checks = {}

--- Stands for a nil that was seen.
local NIL = {}

--- Triples of a table, the name of a field, and the table that it holds.
function checks.links(list)
   for at = 1, list.count, 3 do
      local holder, value = list[at], list[at + 2]
      if not (holder and value and holder[list[at + 1]] == value) then return false end
   end
   return true
end

--- Triples of a table, an index, and the tensor there. As a function of its own, it is compiled for these types.
function checks.items(list)
   for at = 1, list.count, 3 do
      local holder, tensor = list[at], list[at + 2]
      if not (holder and tensor and holder[list[at + 1]] == tensor) then return false end
   end
   return true
end

--- Triples of a table, a key, and any value.
function checks.fields(list)
   for at = 1, list.count, 3 do
      local holder = list[at]
      if not holder then return false end
      local value = holder[list[at + 1]]
      if value == nil then value = NIL end
      if value ~= list[at + 2] then return false end
   end
   return true
end

--- Pairs of an object and its class.
function checks.classes(list)
   for at = 1, list.count, 2 do
      local object = list[at]
      if not (object and getmetatable(object) == list[at + 1]) then return false end
   end
   return true
end

--- Pairs of a table without a class, and its length.
function checks.lengths(list)
   for at = 1, list.count, 2 do
      local holder = list[at]
      if not holder or getmetatable(holder) or #holder ~= list[at + 1] then return false end
   end
   return true
end

--- Triples of a node's data, its module, which has no accGradParameters of its own, and that module's class.
function checks.idleModules(list)
   for at = 1, list.count, 3 do
      local data, module = list[at], list[at + 1]
      if not (data and module and data.module == module and getmetatable(module) == list[at + 2]) then return false end
      if rawget(module, 'accGradParameters') ~= nil then return false end
   end
   return true
end

-- Indexing a storage is slow in Torch7, and getting its pointer is on the standalone host.
local lengthOf, pointerOf = torch.LongStorage().size, not torch._standalone and torch.LongStorage().data

--- For each LongStorage: itself, its length, and its numbers.
function checks.storages(list)
   local at = 1
   while at <= list.count do
      local storage, length = list[at], list[at + 1]
      if not storage or lengthOf(storage) ~= length then return false end
      local pointer = pointerOf and length > 0 and pointerOf(storage)
      for i = 1, length do
         if (pointer and pointer[i - 1] or storage[i]) ~= list[at + 1 + i] then return false end
      end
      at = at + 2 + length
   end
   return true
end

--- For each table: itself, its keys and values other than the key `unused`, and NIL.
function checks.entries(list, unused)
   local at, count = 1, list.count
   while at <= count do
      local holder = list[at]
      if not holder then return false end
      at = at + 1
      for key, item in pairs(holder) do
         if key ~= unused then
            if key ~= list[at] or item ~= list[at + 1] then return false end
            at = at + 2
         end
      end
      if list[at] ~= NIL then return false end
      at = at + 1
   end
   return true
end

-- These see every type of value, which would make the compiler's traces slower than the interpreter.
jit.off(checks.fields)
jit.off(checks.entries)

return {byName = checks, NIL = NIL}
