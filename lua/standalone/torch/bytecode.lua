-- Checks the framing of a function that string.dump wrote. LuaJIT trusts the counts and lengths in bytecode, and a
-- damaged one can crash it while loading. What the instructions do is not checked: a saved function is code.

local HEADER, STRIPPED = '\27LJ\2', 2
local CHILD, TABLE, COMPLEX, STRING = 0, 1, 4, 5
local NIL, INTEGER, NUMBER = 0, 3, 4
-- Instructions that name compiled traces are never dumped, and would crash the next string.dump.
local ENTERS_TRACE = {[78] = true, [81] = true, [84] = true, [87] = true}

local function walk(dump)
   local position, limit = #HEADER + 1, #dump + 1

   local function skip(count)
      position = position + count
      assert(position <= limit)
   end

   local function byte()
      skip(1)
      return dump:byte(position - 1)
   end

   -- Seven bits a byte, low ones first.
   local function number(bits)
      local value = 0
      for shift = 0, 28, 7 do
         local digit = byte()
         value = value + digit % 128 * 2^shift
         if digit < 128 then return assert(value < 2^(bits or 32) and value) end
      end
      error 'overlong number'
   end

   local function tableEntry()
      local kind = number()
      if kind >= STRING then skip(kind - STRING) end
      if kind == INTEGER or kind == NUMBER then number() end
      if kind == NUMBER then number() end
      return kind
   end

   local stripped = math.floor(number() / STRIPPED) % 2 == 1
   if not stripped then skip(number()) end

   -- Functions come innermost first; each takes its children from those read before it.
   local unclaimed = 0
   for length in function() return number() end do
      if length == 0 then break end
      limit = position + length
      assert(limit <= #dump)
      skip(3)
      local upvalues, objects, numbers, instructions = byte(), number(), number(), number()
      local debugLength, lineBytes = stripped and 0 or number(), 0
      if debugLength > 0 then
         number()
         local lines = number()
         lineBytes = instructions * (lines < 2^8 and 1 or lines < 2^16 and 2 or 4)
      end
      for _ = 1, instructions do
         assert(not ENTERS_TRACE[byte()])
         skip(3)
      end
      skip(2 * upvalues)
      for _ = 1, objects do
         local kind = number()
         if kind == CHILD then
            unclaimed = unclaimed - 1
            assert(unclaimed >= 0)
         elseif kind == TABLE then
            local items, pairs = number(), number()
            for _ = 1, items do tableEntry() end
            for _ = 1, pairs do
               assert(tableEntry() ~= NIL)
               tableEntry()
            end
         elseif kind >= STRING then
            skip(kind - STRING)
         else
            for _ = 1, kind == COMPLEX and 4 or 2 do number() end
         end
      end
      for _ = 1, numbers do
         if number(33) % 2 == 1 then number() end
      end
      if debugLength > 0 then
         -- After the line numbers come the names of the upvalues, each ending in a zero.
         local _, names = dump:sub(position + lineBytes, limit - 1):gsub('%z', '')
         assert(names > upvalues)
      end
      skip(debugLength)
      assert(position == limit)
      unclaimed, limit = unclaimed + 1, #dump + 1
   end
   assert(unclaimed == 1 and position == limit)
end

-- Returns the function; or nil and 'foreign' if another kind of Lua wrote it; or nil and 'corrupt'.
return function(dump)
   if dump:sub(1, #HEADER) ~= HEADER then return nil, dump:find '^\27L[Ju]' and 'foreign' or 'corrupt' end
   if not pcall(walk, dump) then return nil, 'corrupt' end
   return loadstring(dump), 'foreign'
end
