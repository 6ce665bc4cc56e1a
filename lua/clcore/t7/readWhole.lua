-- Reads a whole .t7 file, and tells from its contents whether it is binary or ascii, and how long its longs are.

local errors = require 'clcore.errors'

local BYTE_ORDER_MARK = '^\239\187\191'

-- What the first bytes of other files look like.
local OTHER_FILES = {
   {'^$', 'the file is empty'},
   {'^PK\3\4', "it is a zip archive, such as PyTorch's, and not a Torch7 file"},
   {'^\128[\2-\5]', "it is a Python pickle, such as PyTorch's, and not a Torch7 file"},
   {'^\31\139', 'it is compressed with gzip: unpack it first'},
   {'^version https', 'it is a Git LFS pointer: fetch the file with git lfs pull'},
   {'^%s*<', 'it is a web page, not a Torch file: the download may have failed'},
}

local function bytesAt(file, position, count)
   file:seek(position)
   return count > 0 and file:readChar(count):string() or ''
end

-- Gives whether the file is in the ascii format, and where its first value starts.
local function identify(file, length)
   local start = bytesAt(file, 1, math.min(length, 16))
   local text = start:gsub(BYTE_ORDER_MARK, '') -- which an editor may have put there
   if (text .. '\n'):find '^%s*%d+%s' then
      if bytesAt(file, length, 1):find '[%d.]' then
         error('the file may be truncated: its last number has no line end after it', 0)
      end
      return true, #start - #text + 1
   end
   if start ~= '' and (start .. '\0\0\0'):find '^[%z\1-\8]%z%z%z' then return false, 1 end
   for _, other in ipairs(OTHER_FILES) do
      if text:find(other[1]) then error(other[2], 0) end
   end
   error('it is not a Torch file', 0)
end

local function explain(problem)
   problem = errors.withoutTraceback(problem)
   if problem:find 'stack overflow' then return 'its values are nested too deeply' end
   -- A message that starts with a place comes from a class that did not find what it expected to read.
   local place, cause = problem:match '^([^\n]-:%d+: )(.*)'
   if not place then return problem end
   return 'the file may be corrupt: ' .. (place == errors.position() and cause or problem)
end

--- `newReader(length)` gives a fresh Reader of `file`, and `read(reader)` its first value. `longBytes` is 4 or 8 if it
-- is known. Gives the value, and the reader that read it.
return function(file, newReader, read, longBytes)
   file:binary()
   file:seekEnd()
   local length = file:position() - 1
   local isAscii, start = identify(file, length)
   if isAscii then file:ascii() end

   local function attempt(bytes)
      file:clearError()
      file:longSize(bytes)
      file:seek(start)
      local reader = newReader(length)
      reader.longBytes = bytes
      return reader, pcall(read, reader)
   end

   local reader, done, result = attempt(longBytes or 8)
   if done then return result, reader end
   -- Windows and 32-bit systems write longs of four bytes, and nothing in the file says so.
   if not (isAscii or longBytes) then
      local narrow, doneAgain, value = attempt(4)
      if doneAgain and narrow:bytesLeft() == 0 then
         -- A lone storage that has lost its end looks the same as one of theirs that starts with a zero.
         local isAmbiguous = narrow.numericCount == 1 and math.abs(reader.refusedLength or math.huge) < 2^32
         if not isAmbiguous then return value, narrow end
         result = result .. ". If a 32-bit machine wrote it, torch.load opens it in the format 'b32'"
      elseif not doneAgain and narrow.numericCount > reader.numericCount then
         result = value -- the reading that got further knows the cause
      end
   end
   error(explain(result), 0)
end
