-- The functions that a replay skips: the methods of modules, and those of tensors, THNN and nn.utils.
--
-- A program may replace any of them, and its own function must then be called. So a capture notes which ones its steps
-- call. It is given up if one of those has been replaced already, and otherwise it guards them.

local elements = require 'clcore.elements'
local Guards = require 'clcore.Guards'

-- Compiled code would keep the closures in this file alive, and with them a network.
jit.off(true, true)

local functions = {}

local ROOT = debug.getinfo(1, 'S').source:match '^(.*)clnn[/\\]replay'
local OUR_FOLDERS = {clcore = true, cltorch = true, clnn = true, standalone = true}

-- By table and then by name, the functions that were there once clnn had loaded. `isNative` has those written in C.
local originals, isNative = {}, {}
-- By table, what `entriesOf` found last. A survey that holds a program's own functions must not keep them alive.
local stockSurveys, otherSurveys = {}, setmetatable({}, {__mode = 'v'})
-- The entry of each interceptor. The values are weak too, as an entry holds its interceptor.
local entryOf = setmetatable({}, {__mode = 'kv'})
-- The entries whose functions have been called since the last watch started, as a set.
local WEAK_KEYS = {__mode = 'k'}
local called = setmetatable({}, WEAK_KEYS)

-- A program may have replaced a function of the device's tensors before it loaded clnn.
local function isForeign(source)
   local folder = source:sub(1, #ROOT) == ROOT and source:sub(#ROOT + 1):match '^%a+'
   return not (OUR_FOLDERS[folder] or source:find '[/\\]torch[/\\]%a+%.lua$')
end

local function remember(holder, isOurs)
   originals[holder], stockSurveys[holder], otherSurveys[holder] = {}, nil, nil
   for name, value in pairs(holder) do
      if type(value) == 'function' then
         local info = debug.getinfo(value, 'S')
         isNative[value] = info.what == 'C'
         originals[holder][name] = not (isOurs and not isNative[value] and isForeign(info.source)) and value
      end
   end
end

local function tablesOf(Tensor)
   return {Tensor, Tensor.torch, Tensor.THNN}
end

--- Takes the functions that are there now for the original ones.
function functions.takeAsOriginal()
   for _, Tensor in elements.classes 'device' do
      for _, holder in ipairs(tablesOf(Tensor)) do remember(holder, true) end
   end
   if nn.utils then remember(nn.utils) end
   remember(torch)
end

-- A function to watch. Its `interceptor` stands in for it during a capture.
local function newEntry(holder, name, original)
   local present = rawget(holder, name)
   local entry = {holder = holder, name = name, present = present, isReplaced = present ~= original}
   function entry.interceptor(...)
      called[entry] = true
      return present(...)
   end
   entryOf[entry.interceptor] = entry
   return entry
end

--- For a pass that does the work of a method without calling it. A capture then guards the method as if it had been
-- called. This gives the method itself, where a capture has put an interceptor in its place.
function functions.standInFor(method)
   local entry = entryOf[method]
   if not entry then return method end
   called[entry] = true
   return entry.present
end

-- The entries for a table of `originals`. Looking through one takes longer than the rest of a small capture, so that is
-- done again only if the table has changed.
local function entriesOf(holder)
   local survey = otherSurveys[holder] or stockSurveys[holder]
   if survey and survey.guards:hold({}, {}) then return survey.entries end
   local entries, guards, isStock = {}, Guards.new(0), true
   for name, original in pairs(originals[holder]) do
      local present = rawget(holder, name)
      guards:equal(holder, name, present)
      isStock = isStock and present == original
      -- The native library itself says which of its functions were called.
      if type(present) == 'function' and (not isNative[original] or present ~= original) then
         entries[#entries + 1] = newEntry(holder, name, original)
      end
   end
   survey = {entries = entries, guards = guards:finish()}
   if isStock then stockSurveys[holder], otherSurveys[holder] = survey, nil else otherSurveys[holder] = survey end
   return entries
end

local Watch = {}
Watch.__index = Watch

--- Watches the functions that serve tensors of these classes, which are given as a set. It gives nil if a whole table
-- of them has been replaced.
function functions.watch(tensorClasses)
   -- `entryLists` starts with the entries for the methods of modules, and goes on with those for each of `tables`.
   local self = setmetatable({tables = {torch, nn.utils}, entryLists = {{}}, methodEntries = {}}, Watch)
   local isListed = {}
   for Tensor in pairs(tensorClasses) do
      for _, holder in ipairs(tablesOf(Tensor)) do
         if not isListed[holder] then isListed[holder], self.tables[#self.tables + 1] = true, holder end
      end
   end
   for _, holder in ipairs(self.tables) do
      if not originals[holder] then return nil end
      table.insert(self.entryLists, entriesOf(holder))
   end
   return self
end

--- Also watches a method of a class, which has been replaced unless it is `original`.
function Watch:add(class, name, original)
   local present, known = rawget(class, name), self.methodEntries[class] or {}
   self.methodEntries[class] = known
   if type(present) ~= 'function' then return end
   if not known[name] then
      known[name] = newEntry(class, name, original)
      table.insert(self.entryLists[1], known[name])
   end
   known[name].isReplaced = known[name].isReplaced or present ~= original
end

local function swap(entries, from, to)
   for i = 1, #entries do
      local entry = entries[i]
      if rawget(entry.holder, entry.name) == entry[from] then rawset(entry.holder, entry.name, entry[to]) end
   end
end
jit.on(swap)

function Watch:start()
   called = setmetatable({}, WEAK_KEYS)
   for _, entries in ipairs(self.entryLists) do swap(entries, 'present', 'interceptor') end
end

function Watch:stop()
   for _, entries in ipairs(self.entryLists) do swap(entries, 'interceptor', 'present') end
end

--- Whether a function that the program has replaced was called during the last watch.
function functions.hasCalledReplaced()
   for entry in pairs(called) do
      if entry.isReplaced then return true end
   end
   return false
end

--- Whether a method that was given to `add` has been called.
function Watch:wasCalled(class, name)
   local entry = self.methodEntries[class] and self.methodEntries[class][name]
   return entry ~= nil and called[entry]
end

--- Calls `guard(table, name)` for each function that was called, given the names of the native ones.
function Watch:eachCalled(nativeNames, guard)
   for entry in pairs(called) do guard(entry.holder, entry.name) end
   for _, holder in ipairs(self.tables) do
      for _, name in ipairs(nativeNames) do
         if originals[holder][name] then guard(holder, name) end
      end
   end
end

return functions
