-- Lua 5.2's bit32, on LuaJIT's `bit`. Results are unsigned, and a shift may be negative or longer than a word.

local bit = require 'bit'

local WORD = 2^32

local function word(number)
   if not tonumber(number) then error('bit32: a number expected, got ' .. type(number), 3) end
   return math.floor(number) % WORD
end

local bit32 = {}

for name, start in pairs{band = -1, bor = 0, bxor = 0} do
   bit32[name] = function(...)
      local result = start
      for i = 1, select('#', ...) do result = bit[name](result, word((select(i, ...)))) end
      return result % WORD
   end
end

function bit32.btest(...) return bit32.band(...) ~= 0 end
function bit32.bnot(x) return WORD - 1 - word(x) end
function bit32.lrotate(x, count) return bit.rol(word(x), count % 32) % WORD end
function bit32.rrotate(x, count) return bit.ror(word(x), count % 32) % WORD end

function bit32.lshift(x, count)
   if math.abs(count) >= 32 then return 0 end
   return (count >= 0 and bit.lshift(word(x), count) or bit.rshift(word(x), -count)) % WORD
end

function bit32.rshift(x, count) return bit32.lshift(x, -count) end

function bit32.arshift(x, count)
   if count < 0 then return bit32.lshift(x, -count) end
   return bit.arshift(word(x), math.min(count, 31)) % WORD
end

local function checkField(name, first, width)
   if first < 0 or width < 1 or first + width > 32 then
      error(('bit32.%s: %d bits from bit %d do not lie within a word'):format(name, width, first), 3)
   end
end

function bit32.extract(x, first, width)
   width = width or 1
   checkField('extract', first, width)
   return math.floor(word(x) / 2^first) % 2^width
end

function bit32.replace(x, value, first, width)
   width = width or 1
   checkField('replace', first, width)
   return word(x) + (word(value) % 2^width - bit32.extract(x, first, width)) * 2^first
end

return bit32
