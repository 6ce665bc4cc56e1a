-- Reads a .t7 file as stand-ins. It needs none of the file's classes, loads none of its functions, and passes over the
-- numbers of each storage until they are asked for.

local objects = require 'cltorch.model.objects'

local NIL, NUMBER, STRING, TABLE, INSTANCE, BOOLEAN, UNINDEXED_FUNCTION, LAST_FUNCTION = 0, 1, 2, 3, 4, 5, 6, 8
local MAX_RANK = 64

local Reader = {}
Reader.__index = Reader

local function corrupt(problem, ...)
   error('it is truncated or corrupt: ' .. problem:format(...), 0)
end

-- One number, or a storage of them if a count follows.
function Reader:take(element, ...)
   local value = self.file['read' .. element](self.file, ...)
   if self.file:hasError() then corrupt 'it ends, or is garbled, in the middle of a value' end
   return value
end

-- Holds a count against what is left of the file, before anything is allocated for it.
function Reader:checked(count, bytesEach, what)
   if count < 0 or count * bytesEach > self.length - self.file:position() + 1 then
      corrupt('%s claims a length of %.0f', what, count)
   end
   return count
end

function Reader:text()
   local length = self:checked(self:take 'Int', 1, 'a string')
   return length == 0 and '' or self:take('Char', length):string()
end

function Reader:entries(entries, count)
   for _ = 1, self:checked(count, 4, 'a table') do
      local key = self:value()
      if key == nil or key ~= key then corrupt('a table has the key %s', tostring(key)) end
      entries[key] = self:value()
   end
   return entries
end

function Reader:storage(storage, element, bytes)
   local file = self.file
   bytes = self.isAscii and 1 or element == 'Long' and self.longBytes or bytes
   storage.length = self:checked(self:take 'Long', bytes, 'a storage')
   local start = file:position()
   function storage.load()
      file:seek(start)
      if not torch[element .. 'Storage'] then error(('this Torch7 has no %sTensor'):format(element), 0) end
      return storage.length > 0 and self:take(element, storage.length) or torch[element .. 'Storage']()
   end
   if self.isAscii then storage.load() else file:seek(start + storage.length * bytes) end
end

function Reader:tensor(tensor, element)
   local rank = self:take 'Int'
   if rank < 0 or rank > MAX_RANK then corrupt('a tensor has %d dimensions', rank) end
   for _, field in ipairs{'sizes', 'strides'} do
      tensor[field] = rank > 0 and self:take('Long', rank):totable() or {}
   end
   tensor.offset = self:take 'Long'
   tensor.storage = self:value()
   if rank == 0 then return end
   local kind, stored = objects.numericClass(objects.standsFor(tensor.storage))
   if kind ~= 'Storage' or stored ~= element then corrupt 'a tensor has no storage of its type' end
   if tensor.offset < 1 or math.min(unpack(tensor.sizes)) < 1 or math.min(unpack(tensor.strides)) < 0 then
      corrupt 'a tensor has an impossible size, stride or offset'
   end
end

function Reader:fields(object, className)
   local start = self.file:position()
   if self:take 'Int' ~= TABLE then
      error(('it is corrupt, or the class %s saves itself in a format of its own'):format(className), 0)
   end
   self.file:seek(start)
   for key, value in pairs(self:value()) do object[key] = value end
end

-- All but the earliest write a table that names their devices before the one of their fields.
local function fieldsAfterHeader(self, object, className)
   self:fields(object, className)
   if object.modules then return end
   for key in pairs(object) do object[key] = nil end
   self:fields(object, className)
end

-- The classes that write something other than one table of their fields.
local FORMATS = {
   ['nn.GPU'] = fieldsAfterHeader,
   ['nn.DataParallelTable'] = fieldsAfterHeader,
   ['tds.Hash'] = function(self, hash) self:entries(hash, self:take 'Long') end,
   ['tds.Vec'] = function(self, vector)
      for i = 1, self:checked(self:take 'Long', 2, 'a tds.Vec') do vector[i] = self:value() end
   end,
   ['torch.Generator'] = function(self) self:take('Byte', torch.getRNGState():nElement()) end,
}

function Reader:instance(object)
   local className = self:text()
   local version = tonumber(className:match '^V (.*)$')
   if version then className = self:text() end
   if #className > 200 or not className:find '^[%w_.]+$' then corrupt "a class's name is garbled" end
   objects.standIn(object, className, version or 0)
   self.classes[className] = true
   local kind, element, bytes = objects.numericClass(className)
   if kind then return self[kind:lower()](self, object, element, bytes) end
   return (FORMATS[className] or self.fields)(self, object, className)
end

function Reader:endsWithNewline()
   self.file:seek(self.length)
   return self.file:readChar(1):string():find '%s' ~= nil
end

function Reader:value()
   local tag = self:take 'Int'
   if tag == NIL then return nil end
   if tag == NUMBER then return self:take 'Double' end
   if tag == STRING then return self:text() end
   if tag == BOOLEAN then return self:take 'Int' == 1 end
   if tag < 0 or tag > LAST_FUNCTION then corrupt('%d is not the tag of a value', tag) end

   local index = tag ~= UNINDEXED_FUNCTION and self:take 'Int'
   if self.seen[index] then
      if self.isAscii and self.file:position() > self.length and not self:endsWithNewline() then
         error('the file is truncated', 0) -- the first digits of a new object's number name an earlier one
      end
      return self.seen[index]
   end
   local object = {}
   if index then self.seen[index] = object end
   if tag == TABLE then
      self:entries(object, self:take 'Int')
   elseif tag == INSTANCE then
      self:instance(object)
   else
      objects.standIn(object, 'function')
      self:text() -- its bytecode
      self:value() -- its upvalues
      self.functions = self.functions + 1
   end
   return object
end

-- What the first bytes of other files look like.
local OTHER_FILES = {
   {'^$', 'the file is empty'},
   {'^PK\3\4', "it is a zip archive, such as PyTorch's, and not a Torch7 file"},
   {'^\128[\2-\5]', "it is a Python pickle, such as PyTorch's, and not a Torch7 file"},
   {'^\31\139', 'it is compressed with gzip: unpack it first'},
   {'^version https', 'it is a Git LFS pointer: fetch the file with git lfs pull'},
   {'^%s*<', 'it is a web page, not a Torch file: the download may have failed'},
}

-- Gives whether the file is in the ascii format, where its first value starts, and its length.
local function identify(path)
   local handle, problem = io.open(path, 'rb')
   if not handle then error(problem:match '.*: (.*)' or problem, 0) end
   local start, failure = handle:read(16)
   local length = handle:seek 'end'
   handle:close()
   if failure or not length then error(failure or 'it is not a regular file', 0) end
   local text = (start or ''):gsub('^\239\187\191', '')
   if text:find '^[0-8]\r?\n' then return true, #start - #text + 1, length end
   if text:find '^[%z\1-\8]%z%z%z' then return false, 1, length end
   for _, other in ipairs(OTHER_FILES) do
      if text:find(other[1]) then error(other[2], 0) end
   end
   error('it is not a Torch file', 0)
end

local function parse(path, longBytes)
   local isAscii, start, length = identify(path)
   local file = torch.DiskFile(path, 'r'):quiet()
   if not isAscii then file:binary():longSize(longBytes) end
   file:seek(start)
   local reader = {file = file, length = length, isAscii = isAscii, longBytes = longBytes}
   reader.seen, reader.classes, reader.functions = {}, {}, 0
   local parsed, root = pcall(Reader.value, setmetatable(reader, Reader))
   if not parsed then
      file:close()
      error(tostring(root):find 'stack overflow' and 'its values are nested too deeply' or root, 0)
   end
   reader.root = root
   return reader
end

--- Gives `use(contents)`, where `contents` has `root`, the set of `classes`, the number of `functions`, the file's
-- `length`, and `isAscii`. Storages can be loaded until `use` returns.
return function(path, use)
   local parsed, contents = pcall(parse, path, 8)
   if not parsed then
      -- Windows and 32-bit systems write longs of four bytes, and nothing in the file says so.
      local parsedAgain, narrow = pcall(parse, path, 4)
      if not parsedAgain then error(('cannot load <%s>: %s'):format(path, contents), 0) end
      contents = narrow
   end
   local done, result = pcall(use, contents)
   contents.file:close()
   if not done then
      -- A message that starts with a place comes from code that did not find the fields that it expected.
      local place = tostring(result):find '^%S+%.lua:%d+:' and 'it may be corrupt: ' or ''
      error(('cannot load <%s>: %s%s'):format(path, place, tostring(result)), 0)
   end
   return result
end
