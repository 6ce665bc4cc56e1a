-- torch.File: numbers, storages and strings in binary or ascii, over the bytes that a subclass supplies.
--
-- A subclass has _put(pointer, count) and _take(pointer, count), which return how many bytes moved; _getc(),
-- which gives a byte or -1; _ungetc(byte); _remaining(); _seek(offset or nil for the end); _tell(); and _close().

local ffi = require 'ffi'
local nans = require 'torch.nans'

local STRTOLL = jit.os == 'Windows' and '_strtoi64' or 'strtoll'
ffi.cdef(('long long %s(const char *, char **, int);'):format(STRTOLL))

local File = torch.newmetatable 'torch.File'

local LF, CR = 10, 13
local CHUNK = 4096
local CLOSED = 'the file has been closed'

-- Gives a new file of a subclass its settings. Files have no factory, so that no .t7 can make one up.
function File._new(class, mode)
   if mode ~= 'r' and mode ~= 'w' and mode ~= 'rw' then
      error(("%s: the mode must be 'r', 'w' or 'rw', not %s"):format(class.__typename, tostring(mode)), 3)
   end
   return setmetatable({
      _open = true, _readable = mode ~= 'w', _writable = mode ~= 'r',
      _binary = false, _spacing = true, _quiet = false, _error = false, _swapped = false, _shortLongs = false,
      _referenced = true, _reader = false, _writer = false,
   }, class)
end

local function checkOpen(file)
   if not file._open then error(CLOSED, 3) end
end

local function checkReadable(file)
   if not (file._open and file._readable) then error(file._open and "a file in mode 'w' gives no data" or CLOSED, 3) end
end

local function checkWritable(file)
   if not (file._open and file._writable) then error(file._open and "a file in mode 'r' takes no data" or CLOSED, 3) end
end

local function fail(file, problem, ...)
   file._error = true
   if not file._quiet then error(problem:format(...), 0) end
end

local function failToRead(file, got, wanted)
   local cause = file:_remaining() == 0 and 'the file ends too soon' or 'the file is truncated or corrupt'
   fail(file, 'read error: only %.0f of %.0f values are there: %s', got, wanted, cause)
end

local function failToWrite(file)
   fail(file, 'write error: %s', file._problem or 'the file took only part of the data')
end

for name, setting in pairs{
   binary = {'_binary', true}, ascii = {'_binary', false},
   autoSpacing = {'_spacing', true}, noAutoSpacing = {'_spacing', false},
   quiet = {'_quiet', true}, pedantic = {'_quiet', false},
   clearError = {'_error', false},
} do
   File[name] = function(self)
      self[setting[1]] = setting[2]
      return self
   end
end

for name, field in pairs{
   isBinary = '_binary', isAutoSpacing = '_spacing', isQuiet = '_quiet', hasError = '_error',
   isReadable = '_readable', isWritable = '_writable',
} do
   File[name] = function(self) return self[field] end
end

function File:longSize(bytes)
   if bytes ~= 0 and bytes ~= 4 and bytes ~= 8 then error('longSize: the size must be 0, 4 or 8', 2) end
   self._shortLongs = bytes == 4
   return self
end

function File:position()
   checkOpen(self)
   return self:_tell() + 1
end

function File:seek(position)
   checkOpen(self)
   if not (tonumber(position) and tonumber(position) >= 1 and self:_seek(math.floor(position) - 1)) then
      fail(self, 'the file has no position %s', tostring(position))
   end
   return self
end

function File:seekEnd()
   checkOpen(self)
   if not self:_seek() then fail(self, 'the end of the file cannot be found') end
   return self
end

function File:synchronize()
   checkOpen(self)
   if self._flush and not self:_flush() then failToWrite(self) end
   return self
end

function File:close()
   checkOpen(self)
   self._open, self._reader, self._writer = false, false, false
   if not self:_close() then failToWrite(self) end
   return self
end

function File:_status()
   return self._open and 'open' or 'closed', (self._readable and 'r' or ' ') .. (self._writable and 'w' or ' ')
end

local function putText(file, text)
   return file:_put(text, #text) == #text
end

local function reverseEach(pointer, count, size)
   local bytes = ffi.cast('uint8_t *', pointer)
   for start = 0, (count - 1) * size, size do
      for i = 0, size / 2 - 1 do
         bytes[start + i], bytes[start + size - 1 - i] = bytes[start + size - 1 - i], bytes[start + i]
      end
   end
end

local function byteSet(pattern)
   local set = {}
   for byte = 0, 255 do set[byte] = string.char(byte):find(pattern) ~= nil end
   return set
end
local SPACE, IN_INTEGER, IN_FRACTION = byteSet '%s', byteSet '[-+%d]', byteSet '[-+.%w]'

local LONGEST_NUMBER = 400
local token = ffi.new('char[?]', LONGEST_NUMBER + 1)

local function scanNumber(file, fractional)
   local allowed, length, byte = fractional and IN_FRACTION or IN_INTEGER, 0, file:_getc()
   while SPACE[byte] do byte = file:_getc() end
   while allowed[byte] and length < LONGEST_NUMBER do
      token[length], length, byte = byte, length + 1, file:_getc()
   end
   if byte >= 0 then file:_ungetc(byte) end
   token[length] = 0
   local number = tonumber(ffi.string(token, length))
   -- A Lua number cannot hold every Long.
   return number and not fractional and length > 15 and ffi.C[STRTOLL](token, nil, 10) or number
end

local function skipLineEnd(file)
   local byte = file:_getc()
   if byte == CR then byte = file:_getc() end
   if byte ~= LF and byte >= 0 then file:_ungetc(byte) end
end

-- Bytes and chars are stored as they are even in ascii files.
local function readValues(file, element, values, count)
   local size, got = element.size, 0
   if not file._binary and element.text then
      while got < count do
         local number = scanNumber(file, element.fractional)
         if not number then break end
         values[got], got = number, got + 1
      end
   elseif file._shortLongs and element.short then
      local ints = element.short.Array(count)
      got = readValues(file, element.short, ints, count)
      for i = 0, got - 1 do values[i] = ints[i] end
   elseif count > 0 then
      got = math.floor(file:_take(values, count * size) / size)
      if file._swapped then reverseEach(values, got, size) end
   end
   if not file._binary and file._spacing and count > 0 then skipLineEnd(file) end
   return got
end

local function copyOf(element, values, count)
   local copy = element.Array(count)
   ffi.copy(copy, values, count * element.size)
   return copy
end

local function writeText(file, element, values, count)
   local separator = file._spacing and ' ' or ''
   for first = 0, count - 1, CHUNK do
      local length, words = math.min(CHUNK, count - first), {}
      local chunk = copyOf(element, values + first, length)
      if element.fractional then nans.tame(chunk, length, element.size) end
      for i = 1, length do
         local value = chunk[i - 1]
         words[i] = type(value) == 'cdata' and tostring(value):sub(1, -3) or element.text:format(value)
      end
      if not putText(file, (first > 0 and separator or '') .. table.concat(words, separator)) then return false end
   end
   return true
end

local function writeValues(file, element, values, count)
   if count == 0 then return true end
   local done
   if not file._binary and element.text then
      done = writeText(file, element, values, count)
   elseif file._shortLongs and element.short then
      local ints = element.short.Array(count)
      for i = 0, count - 1 do
         ints[i] = values[i]
         if ints[i] ~= values[i] then
            file._problem = ('%s does not fit a long of 4 bytes'):format(tostring(values[i]):sub(1, -3))
            return false
         end
      end
      done = writeValues(file, element.short, ints, count)
   else
      if file._swapped and element.size > 1 then
         values = copyOf(element, values, count)
         reverseEach(values, count, element.size)
      end
      done = file:_put(values, count * element.size) == count * element.size
   end
   return done and (file._binary or not file._spacing or putText(file, '\n'))
end

local elements = {}

-- The most values of a type, such as 'Float', that the rest of the file can hold. Sizes that come from a file
-- are checked against this before anything is allocated for them.
function File:_capacity(name)
   local element = self._shortLongs and elements[name].short or elements[name]
   if self._binary then return math.floor(self:_remaining() / element.size) end
   return element.text and math.ceil(self:_remaining() / 2) or self:_remaining()
end

local function defineType(name, element)
   local cell, storageName = element.Array(1), 'torch.' .. name .. 'Storage'

   local function readStorage(file, count)
      if count < 0 then error(('read%s: %.0f values: the file may be corrupt'):format(name, count), 0) end
      local storage = torch[name .. 'Storage'](math.floor(math.min(count, file:_capacity(name))))
      local got = readValues(file, element, storage:data(), storage:size())
      if got < math.floor(count) then failToRead(file, got, count) end
      return got < storage:size() and storage:resize(got) or storage
   end

   local function checkStorage(verb, value)
      if torch.typename(value) ~= storageName then
         error(('%s%s: a number or a %s expected, got %s'):format(verb, name, storageName, torch.type(value)), 3)
      end
   end

   File['read' .. name] = function(self, target)
      checkReadable(self)
      if target == nil then
         if readValues(self, element, cell, 1) == 1 then
            return tonumber((element.fractional and nans.tame(cell, 1, element.size) or cell)[0])
         end
         failToRead(self, 0, 1)
         return 0
      end
      if tonumber(target) then return readStorage(self, tonumber(target)) end
      checkStorage('read', target)
      local got = readValues(self, element, target:data(), target:size())
      if got < target:size() then failToRead(self, got, target:size()) end
      return got
   end

   File['write' .. name] = function(self, source)
      checkWritable(self)
      if tonumber(source) then
         cell[0] = type(source) == 'cdata' and source or tonumber(source)
         if writeValues(self, element, cell, 1) then return 1 end
      else
         checkStorage('write', source)
         if writeValues(self, element, source:data(), source:size()) then return source:size() end
      end
      failToWrite(self)
      return 0
   end
end

for _, kind in ipairs(require 'torch.types') do
   elements[kind.name] = {
      size = ffi.sizeof(kind.ctype), Array = ffi.typeof(kind.ctype .. '[?]'), text = kind.text or false,
      fractional = kind.fractional, short = kind.name == 'Long' and elements.Int,
   }
   defineType(kind.name, elements[kind.name])
end

-- Halves are their 16 bits in a binary file, and are written as floats in an ascii one.
elements.Half = elements.Short
defineType('Half', elements.Half)
local readBits, writeBits = File.readHalf, File.writeHalf

function File:readHalf(target)
   if target == nil then
      local halves = self:readHalf(1)
      return halves:size() > 0 and halves[1] or 0
   end
   if self._binary then return readBits(self, target) end
   local floats = self:readFloat(tonumber(target) or target:size())
   if tonumber(target) then return torch.HalfStorage(floats:size()):copy(floats) end
   if floats:size() == target:size() then target:copy(floats) end
   return floats:size()
end

function File:writeHalf(source)
   local halves = tonumber(source) and torch.HalfStorage{source} or source
   if self._binary or not torch.isStorage(halves) then return writeBits(self, halves) end
   return self:writeFloat(torch.FloatStorage(halves:size()):copy(halves))
end

function File:readBool()
   return self:readInt() == 1
end

function File:writeBool(value)
   self:writeInt(value and 1 or 0)
end

local scratch = elements.Char.Array(CHUNK)

-- A string with its length in front, as objects store theirs.
function File:_readCounted()
   local length = self:readInt()
   if length < 0 or length > CHUNK then return self:readChar(length):string() end
   local got = readValues(self, elements.Char, scratch, length)
   if got < length then failToRead(self, got, length) end
   return ffi.string(scratch, got)
end

function File:_writeCounted(text)
   self:writeInt(#text)
   if not writeValues(self, elements.Char, text, #text) then failToWrite(self) end
end

function File:readString(format)
   checkReadable(self)
   local kind = type(format) == 'string' and format:match '^%*([al])'
   if not kind then error("readString: the format must be '*a' or '*l'", 2) end
   local pieces, byte = {}, -1
   repeat
      local length = kind == 'a' and self:_take(scratch, CHUNK) or 0
      while kind == 'l' and length < CHUNK do
         byte = self:_getc()
         if byte < 0 or byte == LF then break end
         scratch[length], length = byte, length + 1
      end
      pieces[#pieces + 1] = ffi.string(scratch, length)
   until length < CHUNK
   local text = table.concat(pieces)
   if text == '' and byte ~= LF then failToRead(self, 0, 1) end
   return text
end

function File:writeString(text)
   checkWritable(self)
   if type(text) == 'number' then text = tostring(text) end
   if type(text) ~= 'string' then error('writeString: a string expected, got ' .. torch.type(text), 2) end
   local written = self:_put(text, #text)
   if written < #text then failToWrite(self) end
   return written
end
