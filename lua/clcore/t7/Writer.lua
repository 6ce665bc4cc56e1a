-- Writes values in the .t7 format to a torch.File. A factory takes apart what is not plain Lua:
--
--   factory.classOf(value)             gives the name and version of an instance's class, and otherwise nil.
--   factory.isWritable(className)      says whether its instances could be read again.
--   factory.instance(writer, object)   writes an instance's contents.
--   factory.closure(closure)           gives a function's bytecode, or nil if it has none, and its upvalues as a list
--                                      of `{name, identity, value}`.

local format = require 'clcore.t7.format'

local SCALAR_TAGS = {['nil'] = format.NIL, number = format.NUMBER, string = format.STRING, boolean = format.BOOLEAN}

local Writer = {}
Writer.__index = Writer

function Writer.new(file, factory)
   return setmetatable({
      file = file, factory = factory,
      isReferenced = true,
      hook = false, -- gives what to write in place of a value
      indices = {}, -- of the objects written, by identity
      kept = {}, -- those objects, so that no address is used again
      count = 0,
      upvalueIds = {}, upvalueCount = 0,
      trail = {}, -- the keys that lead to the value being written
      labels = setmetatable({}, {__mode = 'k'}), -- for tables of our own making, what the trail shows instead
      depth = 0,
   }, Writer)
end

--- Nil for a value that cannot be written.
function Writer.tagOf(factory, value)
   local tag = SCALAR_TAGS[type(value)]
   if tag then return tag end
   local className = factory.classOf(value)
   if className then return factory.isWritable(className) and format.INSTANCE or nil end
   if type(value) == 'function' then return factory.closure(value) and format.FUNCTION or nil end
   return type(value) == 'table' and format.TABLE or nil
end

function Writer:writeString(text)
   local file = self.file
   if file._writeCounted then return file:_writeCounted(text) end
   file:writeInt(#text)
   if #text > 0 then file:writeChar(torch.CharStorage():string(text)) end
end

local function describeTrail(self)
   local keys = {'<?>'}
   for depth = 1, self.depth do
      local key = self.trail[depth] or ''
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
local function writeIndex(self, object, given)
   local identity = identityOf(object)
   local source = identityOf(given) or identity
   local index = self.isReferenced and (self.indices[source] or self.indices[identity])
   if index then
      self.file:writeInt(index)
      return false
   end
   self.count = self.count + 1
   if self.isReferenced then
      self.indices[identity], self.indices[source] = self.count, self.count
      self.kept[object], self.kept[identityOf(given) and given or object] = true, true
   end
   self.file:writeInt(self.count)
   return true
end

local function writeTable(self, entries)
   local count = 0
   for _ in pairs(entries) do count = count + 1 end
   self.file:writeInt(count)
   for key, value in pairs(entries) do
      self.trail[self.depth] = self.labels[entries] or key
      self:write(key)
      self:write(value)
   end
end

local function writeInstance(self, object)
   local className, version = self.factory.classOf(object)
   self:writeString('V ' .. version)
   self:writeString(className)
   return self.factory.instance(self, object)
end

local function writeFunction(self, closure)
   local bytecode, upvalues = self.factory.closure(closure)
   local saved = {}
   for i, upvalue in ipairs(upvalues) do
      if not self.upvalueIds[upvalue.identity] then
         self.upvalueCount = self.upvalueCount + 1
         self.upvalueIds[upvalue.identity] = self.upvalueCount
      end
      saved[i] = {name = upvalue.name, id = self.upvalueIds[upvalue.identity], value = upvalue.value}
      self.labels[saved[i]] = upvalue.name
   end
   self.labels[saved] = ''
   self:writeString(bytecode)
   return self:write(saved)
end

local OBJECT_WRITERS = {
   [format.TABLE] = writeTable, [format.INSTANCE] = writeInstance, [format.FUNCTION] = writeFunction,
}

--- For a class that has no format of its own.
function Writer:writeFields(object)
   local fields = {}
   for key, value in pairs(object) do
      if Writer.tagOf(self.factory, value) then
         fields[key] = value
      else
         io.stderr:write(('Warning: the field %s of a %s cannot be saved, and is left out\n')
            :format(tostring(key), (self.factory.classOf(object))))
      end
   end
   return self:write(fields)
end

function Writer:write(given)
   local file, value = self.file, given
   if self.hook then value = self.hook(given) end
   local tag = Writer.tagOf(self.factory, value)
   if not tag then error(('the %s at %s cannot be saved'):format(torch.type(value), describeTrail(self)), 0) end
   file:writeInt(tag)
   if tag == format.NUMBER then
      file:writeDouble(value)
   elseif tag == format.STRING then
      self:writeString(value)
   elseif tag == format.BOOLEAN then
      file:writeInt(value and 1 or 0)
   elseif tag ~= format.NIL and writeIndex(self, value, given) then
      self.depth = self.depth + 1
      if self.depth > format.MAX_DEPTH then
         error(('objects are nested more than %d deep'):format(format.MAX_DEPTH), 0)
      end
      self.trail[self.depth] = nil
      OBJECT_WRITERS[tag](self, value)
      self.depth = self.depth - 1
   end
end

return Writer
