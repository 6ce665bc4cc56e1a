-- Text in, character numbers out.
local stop = require 'char_lm.stop'

local text = {}

-- A byte and the continuation bytes after it.
local CHARACTER = '().[\128-\191]*()'
local WELL_FORMED = {'^[\1-\127]$', '^[\194-\223].$', '^[\224-\239]..$', '^[\240-\244]...$'}

local function lineAt(contents, position)
   return select(2, contents:sub(1, position - 1):gsub('\n', '')) + 1
end

-- The file without a byte-order mark, and with \n ending its lines.
function text.read(name)
   local file, problem = io.open(name, 'rb')
   if not file then stop('cannot read %s', problem) end
   local contents, reason = file:read('*a')
   file:close()
   if not contents then stop('cannot read %s: %s', name, reason) end
   if contents:find('%z') then stop('%s is UTF-16 or not text at all: save it as UTF-8', name) end
   contents = contents:gsub('^\239\187\191', ''):gsub('\r\n?', '\n')
   if not contents:find('%S') then stop('%s is empty', name) end
   return contents
end

local function checkEncoding(character, contents, position, name)
   if not character:find(WELL_FORMED[#character] or '^$') then
      stop('%s is not UTF-8 at line %d: save it as UTF-8, or convert it with iconv', name, lineAt(contents, position))
   end
end

-- The distinct characters, sorted.
function text.vocabulary(contents, name)
   local seen, characters = {}, {}
   for first, after in contents:gmatch(CHARACTER) do
      local character = contents:sub(first, after - 1)
      if not seen[character] then
         checkEncoding(character, contents, first, name)
         seen[character], characters[#characters + 1] = true, character
      end
   end
   table.sort(characters)
   return characters
end

-- Each character's position in the vocabulary, as a FloatTensor.
function text.encode(contents, vocabulary, name)
   local numbers, result, count = {}, torch.FloatTensor(#contents), 0
   for number, character in ipairs(vocabulary) do numbers[character] = number end
   local cells = result:data()
   for first, after in contents:gmatch(CHARACTER) do
      local character = contents:sub(first, after - 1)
      if not numbers[character] then
         checkEncoding(character, contents, first, name)
         stop('%s has "%s" at line %d, a character that the model does not know', name, character,
            lineAt(contents, first))
      end
      cells[count], count = numbers[character], count + 1
   end
   return result:narrow(1, 1, count)
end

return text
