-- File:writeObject and File:readObject: Torch7's format for Lua values and class instances.
--
-- A value is its tag and then its contents. Tables, instances and functions have an index after the tag, and only
-- their first appearance in a file has contents.

local loadBytecode = require 'torch.bytecode'
local loadPackageOf = require 'torch.autoload'

local File = torch.getmetatable 'torch.File'

local NIL, NUMBER, STRING, TABLE, INSTANCE, BOOLEAN = 0, 1, 2, 3, 4, 5
-- Early versions wrote functions without an index, and then without the names of their upvalues.
local UNINDEXED_FUNCTION, UNNAMED_FUNCTION, FUNCTION = 6, 7, 8

-- About as deep as Torch7 gets before Lua's stack runs out.
local MAX_DEPTH = 3000

local TAGS = {['nil'] = NIL, number = NUMBER, string = STRING, table = TABLE, boolean = BOOLEAN}

-- What a file remembers of its objects.
local function memoryOf(file)
   file._objects = file._objects or {
      indices = {}, -- of the objects written, by identity
      kept = {}, -- those objects, so that no address is used again
      count = 0,
      upvalueIds = {}, upvalueCount = 0,
      trail = {}, -- the keys that lead to the value being written
      labels = setmetatable({}, {__mode = 'k'}), -- for tables of our own making, what the trail shows instead
      hook = false, -- gives what to write in place of a value
      loaded = {}, -- the objects read, by index
      upvalueOwners = {},
      depth = 0,
   }
   return file._objects
end

local function fail(memory, problem, ...)
   memory.depth = 0
   error(problem:format(...), 0)
end

local function descend(memory)
   memory.depth = memory.depth + 1
   if memory.depth > MAX_DEPTH then fail(memory, 'objects are nested more than %d deep', MAX_DEPTH) end
end

local function warn(problem, ...)
   io.stderr:write('Warning: ', problem:format(...), '\n')
end

function File:referenced(referenced)
   self._referenced = referenced and true or false
   return self
end

function File:isReferenced()
   return self._referenced
end

local function tagOf(value)
   local name = torch.typename(value)
   if name then return torch.factory(name) and INSTANCE end
   if type(value) == 'function' then return pcall(string.dump, value) and FUNCTION or nil end
   return TAGS[type(value)]
end

function File:isWritableObject(value)
   return tagOf(value)
end

local function describeTrail(memory)
   local keys = {'<?>'}
   for depth = 1, memory.depth do
      local key = memory.trail[depth] or ''
      if key ~= '' then keys[#keys + 1] = tostring(key) end
   end
   return table.concat(keys, '.')
end

local function identityOf(object)
   local isNative = type(object) == 'userdata' or type(object) == 'cdata'
   if isNative then return torch.typename(object) and torch.pointer(object) or object end
   return (type(object) == 'table' or type(object) == 'function') and object
end

-- Writes the index of an object, and says whether its contents must follow. `given` is what the hook replaced by it,
-- or the object itself. A hook may make a new object each time, so both are remembered.
local function writeIndex(file, memory, object, given)
   local identity = identityOf(object)
   local source = identityOf(given) or identity
   local index = file._referenced and (memory.indices[source] or memory.indices[identity])
   if index then
      file:writeInt(index)
      return false
   end
   memory.count = memory.count + 1
   if file._referenced then
      memory.indices[identity], memory.indices[source] = memory.count, memory.count
      memory.kept[object], memory.kept[identityOf(given) and given or object] = true, true
   end
   file:writeInt(memory.count)
   return true
end

local function upvaluesOf(memory, closure)
   local upvalues = {}
   for i = 1, debug.getinfo(closure, 'u').nups do
      local name, value = debug.getupvalue(closure, i)
      local identity = debug.upvalueid(closure, i)
      if not memory.upvalueIds[identity] then
         memory.upvalueCount = memory.upvalueCount + 1
         memory.upvalueIds[identity] = memory.upvalueCount
      end
      upvalues[i] = {name = name, id = memory.upvalueIds[identity], value = value}
      memory.labels[upvalues[i]] = name
   end
   memory.labels[upvalues] = ''
   return upvalues
end

local function writableFields(object)
   local fields = {}
   for key, value in pairs(object) do
      if tagOf(value) then
         fields[key] = value
      else
         warn('the field %s of a %s cannot be saved, and is left out', tostring(key), torch.typename(object))
      end
   end
   return fields
end

local writers = {}

local function write(file, memory, given)
   local value = given
   if memory.hook then value = memory.hook(given) end
   local tag = tagOf(value)
   if not tag then fail(memory, 'the %s at %s cannot be saved', torch.type(value), describeTrail(memory)) end
   file:writeInt(tag)
   if tag == NUMBER then
      file:writeDouble(value)
   elseif tag == STRING then
      file:_writeCounted(value)
   elseif tag == BOOLEAN then
      file:writeBool(value)
   elseif tag ~= NIL and writeIndex(file, memory, value, given) then
      descend(memory)
      memory.trail[memory.depth] = nil
      writers[tag](file, memory, value)
      memory.depth = memory.depth - 1
   end
end

local function countEntries(entries)
   local count = 0
   for _ in pairs(entries) do count = count + 1 end
   return count
end

writers[TABLE] = function(file, memory, entries)
   file:writeInt(countEntries(entries))
   for key, value in pairs(entries) do
      memory.trail[memory.depth] = memory.labels[entries] or key
      write(file, memory, key)
      write(file, memory, value)
   end
end

writers[INSTANCE] = function(file, memory, object)
   local class = torch.getmetatable(torch.typename(object)) or debug.getmetatable(object)
   file:_writeCounted('V ' .. torch.version(object))
   file:_writeCounted(torch.typename(object))
   local method = class.__write or class.write
   if method then return method(object, file) end
   return write(file, memory, writableFields(object))
end

writers[FUNCTION] = function(file, memory, closure)
   file:_writeCounted(string.dump(closure))
   return write(file, memory, upvaluesOf(memory, closure))
end

function File:writeObject(value, _, hook)
   local memory = memoryOf(self)
   if memory.depth == 0 then memory.hook = hook or false end
   write(self, memory, value)
end

local readers = {}

local function read(file, memory)
   local tag = file:readInt()
   if tag == NUMBER then return file:readDouble() end
   if tag == STRING then return file:_readCounted() end
   if tag == BOOLEAN then return file:readBool() end
   if tag == NIL then return nil end
   if not readers[tag] then fail(memory, 'the file is corrupt: %d is not the tag of an object', tag) end
   local index = tag ~= UNINDEXED_FUNCTION and file:readInt()
   local object = memory.loaded[index]
   if object ~= nil then return object or nil end
   descend(memory)
   object = readers[tag](file, memory, file._referenced and index)
   memory.depth = memory.depth - 1
   return object
end

-- An object is remembered before its contents are read, since they may refer back to it.
local function remember(memory, index, object)
   if index then memory.loaded[index] = object or false end
   return object
end

local function readTable(file, memory, what)
   local value = read(file, memory)
   if type(value) ~= 'table' then fail(memory, 'the file is corrupt: %s are a %s', what, torch.type(value)) end
   return value
end

readers[TABLE] = function(file, memory, index)
   local entries, count = remember(memory, index, {}), file:readInt()
   if count < 0 then fail(memory, 'the file is corrupt: a table has %d entries', count) end
   for _ = 1, count do
      local key = read(file, memory)
      if key == nil or key ~= key then fail(memory, 'the file is corrupt: a table has the key %s', tostring(key)) end
      entries[key] = read(file, memory)
   end
   return entries
end

local function findFactory(memory, name)
   if torch.factory(name) then return torch.factory(name) end
   if #name > 200 or not name:find '^[%w_.]+$' then fail(memory, 'the file is corrupt: a class name is garbled') end
   local loaded, problem = pcall(loadPackageOf, name)
   if loaded then problem = 'require the package that defines it first (or the file is corrupt)' end
   return torch.factory(name) or fail(memory, 'unknown Torch class <%s>: %s', name, tostring(problem))
end

-- A storage allocates the length it reads, so that is first held against what is left of the file.
local function checkStorageLength(file, memory, name)
   if file:_remaining() == math.huge then return end
   local element = name:match '^torch%.(%a+)Storage$':gsub('^Cl', ''):gsub('^Cuda', '')
   local start, length = file:position(), file:readLong()
   if length < 0 or length > file:_capacity(file['read' .. element] and element or 'Float') then
      fail(memory, 'the file is truncated or corrupt: a %s claims %.0f elements, and %.0f bytes are left',
         name, length, file:_remaining())
   end
   file:seek(start)
end

local function readClass(file)
   local text = file:_readCounted()
   local version = tonumber(text:match '^V (.*)$')
   if version then return file:_readCounted(), version end
   return text, 0
end

local function readFields(file, memory, object)
   for key, value in pairs(readTable(file, memory, 'the fields of an object')) do object[key] = value end
   return object
end

readers[INSTANCE] = function(file, memory, index)
   local name, version = readClass(file)
   local object = remember(memory, index, findFactory(memory, name)(file))
   local class = torch.getmetatable(torch.typename(object)) or debug.getmetatable(object)
   local method = class.__read or class.read
   if not method then return readFields(file, memory, object) end
   -- A storage has a `__read` only while it is passed by reference, to another thread.
   local readsLength = type(object) == 'userdata' and name:find '^torch%.%a+Storage$' and not class.__read
   if readsLength then checkStorageLength(file, memory, name) end
   method(object, file, version)
   return object
end

-- Closures that shared an upvalue when they were written share it again.
local function restoreUpvalue(memory, closure, i, upvalue)
   if type(upvalue) ~= 'table' then fail(memory, 'the file is corrupt: an upvalue is a %s', type(upvalue)) end
   debug.setupvalue(closure, i, upvalue.value)
   local owner = memory.upvalueOwners[upvalue.id]
   if owner then
      debug.upvaluejoin(closure, i, owner.closure, owner.position)
   elseif type(upvalue.id) == 'number' and upvalue.id > 0 then
      memory.upvalueOwners[upvalue.id] = {closure = closure, position = i}
   end
end

local function functionReader(named)
   return function(file, memory, index)
      local closure, problem = loadBytecode(file:_readCounted())
      if not closure and problem == 'corrupt' then fail(memory, 'the file is corrupt: a function is garbled') end
      if not closure then warn 'a function saved by another version of Lua cannot be loaded, and is left out' end
      remember(memory, index, closure)
      local upvalues = readTable(file, memory, 'the upvalues of a function')
      for i = 1, closure and debug.getinfo(closure, 'u').nups or 0 do
         restoreUpvalue(memory, closure, i, named and upvalues[i] or {value = upvalues[i]})
      end
      return closure
   end
end
readers[FUNCTION] = functionReader(true)
readers[UNNAMED_FUNCTION] = functionReader(false)
readers[UNINDEXED_FUNCTION] = readers[UNNAMED_FUNCTION]

function File:readObject()
   return read(self, memoryOf(self))
end
