-- Reads the values of a .t7 file from a torch.File. A factory makes what is not plain Lua:
--
--   factory.instance(reader, className, version, remember)  reads an instance's contents, and gives it. It calls
--                                                           `remember(object)` first, as they may refer back to it.
--   factory.closure(reader, bytecode)                       gives what stands for a function, and a function that
--                                                           takes its upvalues, as a list of `{name, id, value}`.

local format = require 'clcore.t7.format'

local corrupt = format.corrupt

-- A longer string is held against what is left of the file, before memory is set aside for it.
local SHORT_STRING = 4096
local MAX_CLASS_NAME, MAX_UPVALUES = 200, 255

local Reader = {}
Reader.__index = Reader

--- `length` is the file's in bytes, which Torch7's files do not tell.
function Reader.new(file, factory, length)
   return setmetatable({
      file = file, factory = factory, length = length,
      longBytes = 8, isReferenced = true,
      loaded = {}, -- the objects read, by index
      classes = {}, -- the set of their classes' names
      numericCount = 0, -- how many of them are tensors and storages
      depth = 0,
   }, Reader)
end

function Reader:bytesLeft()
   if self.length then return self.length - self.file:position() + 1 end
   return self.file:_remaining()
end

function Reader:readString()
   local file = self.file
   if file._readCounted then return file:_readCounted() end
   local length = file:readInt()
   if length < 0 or length > SHORT_STRING and length > self:bytesLeft() then
      error(('the file is truncated or corrupt: a string claims %d bytes'):format(length), 0)
   end
   return length == 0 and '' or file:readChar(length):string()
end

--- Reads the length of a storage, and gives it and the size of an element in a binary file.
function Reader:readStorageLength(className)
   local _, element, bytes = format.numericClass(className)
   if element == 'Long' then bytes = self.longBytes end
   local length = self.file:readLong()
   local left = self:bytesLeft()
   if length < 0 or length * (self.file:isBinary() and bytes or 1) > left then
      self.refusedLength = length
      error(('the file is truncated or corrupt: a %s claims %.0f elements, and %.0f bytes are left')
         :format(className, length, left), 0)
   end
   return length, bytes
end

--- Reads `count` keys, each followed by its value.
function Reader:readEntries(entries, count)
   if count < 0 then corrupt('a table has %.0f entries', count) end
   for _ = 1, count do
      local key = self:read()
      if key == nil or key ~= key then corrupt('a table has the key %s', tostring(key)) end
      entries[key] = self:read()
   end
   return entries
end

function Reader:readTable(what)
   local value = self:read()
   if type(value) ~= 'table' then corrupt('%s are a %s', what, torch.type(value)) end
   return value
end

--- For a class that has no format of its own.
function Reader:readFields(object)
   for key, value in pairs(self:readTable 'the fields of an object') do object[key] = value end
   return object
end

local function remember(self, index, object)
   if index then self.loaded[index] = object end
   return object
end

local function readPlainTable(self, index)
   return self:readEntries(remember(self, index, {}), self.file:readInt())
end

local function readInstance(self, index)
   local className = self:readString()
   local version = tonumber(className:match '^V (.*)$')
   if version then className = self:readString() end
   if #className > MAX_CLASS_NAME or className:find '^$' or className:find '%c' then
      corrupt 'a class name is garbled'
   end
   self.classes[className] = true
   if format.numericClass(className) then self.numericCount = self.numericCount + 1 end
   return self.factory.instance(self, className, version or 0, function(object)
      return remember(self, index, object)
   end)
end

local function readFunction(self, index, tag)
   local bytecode = self:readString()
   if not bytecode:find '^\27L[Ju]' then corrupt 'a function is garbled' end
   local closure, setUpvalues = self.factory.closure(self, bytecode)
   remember(self, index, closure)

   local saved, upvalues = self:readTable 'the upvalues of a function', {}
   for i = 1, math.min(table.maxn(saved), MAX_UPVALUES) do
      local upvalue = rawget(saved, i)
      upvalues[i] = tag ~= format.FUNCTION and {value = upvalue} or upvalue
      if type(upvalues[i]) ~= 'table' then corrupt('an upvalue is a %s', type(upvalue)) end
   end
   setUpvalues(upvalues)
   return closure
end

local OBJECT_READERS = {
   [format.TABLE] = readPlainTable, [format.INSTANCE] = readInstance,
   [format.UNINDEXED_FUNCTION] = readFunction, [format.UNNAMED_FUNCTION] = readFunction,
   [format.FUNCTION] = readFunction,
}

function Reader:read()
   local file = self.file
   local tag = file:readInt()
   if tag == format.NUMBER then return file:readDouble() end
   if tag == format.STRING then return self:readString() end
   if tag == format.BOOLEAN then return file:readInt() == 1 end
   if tag == format.NIL then return nil end
   if not OBJECT_READERS[tag] then corrupt('%d is not the tag of an object', tag) end

   local index = tag ~= format.UNINDEXED_FUNCTION and file:readInt()
   local object = self.loaded[index]
   if object then return object end
   self.depth = self.depth + 1
   if self.depth > format.MAX_DEPTH then error(('objects are nested more than %d deep'):format(format.MAX_DEPTH), 0) end
   object = OBJECT_READERS[tag](self, self.isReferenced and index, tag)
   self.depth = self.depth - 1
   return object
end

return Reader
