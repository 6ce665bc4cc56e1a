-- The native half of the csvigo rock, for its large mode.

require 'cltorch.torch'
local ffi = require 'ffi'

local LINE_FEED, CARRIAGE_RETURN, BYTE_ORDER_MARK = 10, 13, '\239\187\191'

local function eachLine(text, visit)
   local bytes, size = text:data(), text:size()
   local start = size >= 3 and ffi.string(bytes, 3) == BYTE_ORDER_MARK and 3 or 0
   while start < size do
      local stop = start
      while stop < size and bytes[stop] ~= LINE_FEED do stop = stop + 1 end
      visit(start, stop - start - (stop > start and bytes[stop - 1] == CARRIAGE_RETURN and 1 or 0))
      start = stop + 1
   end
end

local libcsvigo = {}

--- For a CharStorage, a LongTensor with a row for each line: its offset, and its length without the line's end.
function libcsvigo.create_lookup(text)
   local count = 0
   eachLine(text, function() count = count + 1 end)
   if count == 0 then error('csvigo: the file is empty', 0) end
   local lines = torch.LongTensor(count, 2)
   local numbers, filled = lines:data(), 0
   eachLine(text, function(offset, length)
      numbers[filled], numbers[filled + 1], filled = offset, length, filled + 2
   end)
   return lines
end

return libcsvigo
