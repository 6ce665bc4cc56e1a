-- Guards: conditions on the fields of some tables, which can be checked quickly, time after time.
--
-- They refer to no object that they check. They follow paths from some roots, and number the tables and the tensors
-- that they find on the way. So they keep nothing alive, and hold for anything that is built alike.
--
-- A `holder` is the number of a table, or else a table itself that is always the same one, such as a class. A `key` is
-- a string, a whole number, or `{number}` for the table of that number.

local ffi = require 'ffi'
local newTable = require 'table.new'
local native = require 'cltorch_native'

-- Writing guards branches so much that compiling it would only fill LuaJIT's cache.
jit.off(true, true)

local Guards = {}
Guards.__index = Guards

-- The codes of src/lua/binding/guards.rs, which says what each does.
local ROOT, HOLD_NEXT, HOLD_CONSTANT, HAS_ENTRIES, FIND_TABLE, FIND_TENSOR = 0, 1, 2, 3, 4, 5
local IS_TABLE, IS_TENSOR, IS_CONSTANT, KEEP_TENSOR, IS_DISTINCT, GIVE_TABLE, GIVE_TENSOR = 6, 7, 8, 9, 10, 11, 12
local STRING_KEY, TABLE_KEY = 0x100, 0x200
-- An instruction is three words: its code with the kind of its key in the second byte, the key, and a number.
local Words, WORDS_OF_INSTRUCTION = ffi.typeof 'int32_t[?]', 3

local IS_GC64, HATCH = ffi.abi 'gc64', newTable(1, 0)

--- The roots are the tables of the numbers from 1 to `rootCount`.
function Guards.new(rootCount)
   return setmetatable({
      rootCount = rootCount, constants = {}, numberOfConstant = {},
      byHolder = {}, -- for each holder, a list with the code, the key and the number of each of its guards
      sharedHolders = {}, classOfTable = {}, classOfTensor = {}, distinct = {},
      wanted = {[FIND_TABLE] = {}, [FIND_TENSOR] = {}},
   }, Guards)
end

local function constant(self, value)
   if value == nil then return 0 end
   -- As keys, 0 and -0 are the same.
   local number = value ~= 0 and self.numberOfConstant[value]
   if not number then
      number = #self.constants + 1
      self.constants[number], self.numberOfConstant[value] = value, number
   end
   return number
end

local function add(self, holder, code, key, number)
   local list = self.byHolder[holder]
   if not list then
      list = newTable(8 * WORDS_OF_INSTRUCTION, 0)
      self.byHolder[holder] = list
      if type(holder) == 'table' then table.insert(self.sharedHolders, holder) end
   end
   local at = #list
   list[at + 1], list[at + 2], list[at + 3] = code, key, number
end

--- The field is nil, or this very string, number, boolean, function or table.
function Guards:equal(holder, key, value)
   add(self, holder, IS_CONSTANT, key, constant(self, value))
end

--- The field is the table of this number, which has this metatable or none.
function Guards:table(holder, key, number, class)
   add(self, holder, FIND_TABLE, key, number)
   self.classOfTable[number] = constant(self, class)
end

--- Likewise for one of our tensors. Tensors have numbers of their own, from 1 and with none left out.
function Guards:tensor(holder, key, number, class)
   add(self, holder, FIND_TENSOR, key, number)
   self.classOfTensor[number] = constant(self, class)
end

function Guards:entryCount(holder, count)
   add(self, holder, HAS_ENTRIES, 0, count)
end

--- The table of this number is not found under another number too.
function Guards:isDistinct(number)
   self.distinct[number] = true
end

--- A check gives the table of this number to its caller.
function Guards:wantTable(number)
   self.wanted[FIND_TABLE][number] = true
end

--- Likewise for a tensor. The native library keeps every tensor for the next replay, wanted or not.
function Guards:wantTensor(number)
   self.wanted[FIND_TENSOR][number] = true
end

-- Writes the instructions. Tables are visited breadth first, and each object is found by the first path to it.
local Writer = {}
Writer.__index = Writer

function Writer:emit(code, key, number)
   local words, at = self.words, self.wordCount
   words[at + 1], words[at + 2], words[at + 3], self.wordCount = code, key, number, at + WORDS_OF_INSTRUCTION
end

function Writer:noteFound(code, number)
   local found = self.found[code]
   self.counts[code][number], found[#found + 1] = #found, number
end

function Writer:emitFields(holder)
   local list, counts = self.guards.byHolder[holder], self.counts
   for at = 1, list and #list or 0, WORDS_OF_INSTRUCTION do
      local code, key, number = list[at], list[at + 1], list[at + 2]
      local count = counts[code] and counts[code][number]
      if count then
         code, number = code == FIND_TABLE and IS_TABLE or IS_TENSOR, count
      elseif counts[code] then
         self:noteFound(code, number)
      end
      if type(key) == 'string' then
         code, key = code + STRING_KEY, constant(self.guards, key)
      elseif type(key) == 'table' then
         code, key = code + TABLE_KEY, counts[FIND_TABLE][key[1]]
      end
      self:emit(code, key, number)
   end
end

function Writer:emitAll()
   local guards, tables, tensors = self.guards, self.found[FIND_TABLE], self.found[FIND_TENSOR]
   for root = 1, guards.rootCount do
      self:noteFound(FIND_TABLE, root)
      self:emit(ROOT, 0, root)
   end
   for _, number in ipairs(tables) do
      self:emit(HOLD_NEXT, 0, guards.classOfTable[number] or -1)
      self:emitFields(number)
   end
   for _, holder in ipairs(guards.sharedHolders) do
      self:emit(HOLD_CONSTANT, 0, constant(guards, holder))
      self:emitFields(holder)
   end
   for number, class in ipairs(guards.classOfTensor) do
      self:emit(KEEP_TENSOR, self.counts[FIND_TENSOR][number], class)
   end
   for i, number in ipairs(tables) do
      if guards.distinct[number] then self:emit(IS_DISTINCT, i - 1, 0) end
   end
   for i, number in ipairs(tensors) do
      if guards.wanted[FIND_TENSOR][number] then self:emit(GIVE_TENSOR, i - 1, number) end
   end
   for i, number in ipairs(tables) do
      if guards.wanted[FIND_TABLE][number] then self:emit(GIVE_TABLE, i - 1, number) end
   end
end

local Finished = {}
Finished.__index = Finished

--- Ends the adding of conditions, and gives the guards in the form that can be checked.
function Guards:finish()
   -- `found` lists the numbers of the tables and of the tensors, and `counts` gives their places in that, from 0.
   local writer = setmetatable({guards = self, words = {}, wordCount = 0}, Writer)
   writer.found, writer.counts = {[FIND_TABLE] = {}, [FIND_TENSOR] = {}}, {[FIND_TABLE] = {}, [FIND_TENSOR] = {}}
   writer:emitAll()
   local instructions, count = Words(writer.wordCount, writer.words), writer.wordCount / WORDS_OF_INSTRUCTION
   return setmetatable({instructions = instructions, count = count, constants = self.constants}, Finished)
end

--- Whether all hold. `tables` has the roots. If they do, it and `tensors` get what is wanted.
function Finished:hold(tables, tensors)
   return native.guardsHold(self.instructions, self.constants, tables, tensors, HATCH, self.count, IS_GC64)
end

jit.on(Finished.hold)

-- The native library reads tables where they lie in memory. With a LuaJIT that lays them out otherwise, no guard holds.
local function canReadTables()
   if not ffi.abi 'le' or math.floor(jit.version_num / 100) ~= 201 then return false end
   local guards, inner = Guards.new(1), setmetatable({[1000] = 0.5}, Guards)
   guards:table(1, 1, 2, Guards)
   guards:equal(1, 'flag', true)
   guards:equal(1, 'missing', nil)
   guards:equal(2, 1000, 0.5)
   guards:entryCount(1, 2)
   for name, value in pairs(string) do guards:equal(string, name, value) end
   guards:wantTable(2)
   guards = guards:finish()
   local tables = {{inner, flag = true}}
   return guards:hold(tables, {}) and tables[2] == inner and not guards:hold({{inner, flag = false}}, {})
end

if not canReadTables() then function Finished.hold() return false end end

return Guards
