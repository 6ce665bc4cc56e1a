-- A capture of some steps: guards for the Lua state that they read, the native capture of what they did to tensors, and
-- the writes that they made. Replaying it does all that running the steps would.

local budget = require 'clnn.replay.budget'
local clearTable = require 'table.clear'
local compared = require 'clnn.replay.compared'
local functions = require 'clnn.replay.functions'
local hostObjects = require 'clnn.replay.hostObjects'
local inner = require 'clnn.replay.inner'
local internal = require('cltorch_native').internal
local random = require 'cltorch.random'
local Walk = require 'clnn.replay.Walk'
local wiring = require 'clcore.graph.wiring'
local Writes = require 'clnn.replay.Writes'

local Capture = {wantsAllObjects = false}
Capture.__index = Capture

-- The numbers of the two tables from which all guards start.
Capture.NETWORK, Capture.VALUES = 1, 2

local NO_KEYS = {}

-- An object that drops a native capture when it is collected.
local function ownerOf(native)
   local owner = newproxy(true)
   getmetatable(owner).__gc = function() internal.dropCapture(native) end
   return owner
end

local function walkRange(network, range, values)
   local pass = range.pass
   local walk = Walk.new({network, values}, pass.method)
   for _, key in ipairs(range.imports) do walk:value(Capture.VALUES, key) end
   for i = range.first, range.last do
      walk.step = i
      pass:walkStep(walk, Capture.NETWORK, i)
   end
   return walk
end

-- A replay must be given the tables that it needs, and one that it writes must not also be one that was only read.
local function guardWrittenTables(walk, writes)
   writes:each(function(holder, _, kind, value)
      walk.guards:wantTable(holder)
      if kind == 'tables' then walk.guards:wantTable(value) end
      if kind == 'tensors' then walk.guards:wantTensor(value) end
      if holder ~= Capture.VALUES then walk.guards:isDistinct(holder) end
   end)
   for _, list in ipairs{walk.hostObjects, walk.graphs} do
      for _, entry in ipairs(list) do walk.guards:wantTable(entry[1]) end
   end
   for number = 1, Capture.wantsAllObjects and #walk.tables or 0 do walk.guards:wantTable(number) end
end

-- What comes before the steps run. It gives no watch if they cannot be captured.
local function prepare(network, range, values)
   local walk = walkRange(network, range, values)
   local watch = not walk.isRefused and functions.watch(walk.tensorClasses)
   if watch then walk:watchMethods(watch) end
   return walk, watch
end

local function finish(range, walk, watch, keys)
   local writes, made = Writes.find(walk, Capture.VALUES, range.exports)
   if functions.hasCalledReplaced() or not writes then return internal.abandonCapture() end
   local native, nativeNames, callCount, hasContraction = internal.finishCapture(made, keys)
   if not native then return nil end

   walk:guardCalledMethods(watch)
   watch:eachCalled(nativeNames, function(holder, name) walk:constant(holder, name) end)
   guardWrittenTables(walk, writes)
   local comparedTensors = compared.find(walk)
   if Capture.wantsAllObjects or #comparedTensors > 0 then
      for number = 1, #walk.tensors do walk.guards:wantTensor(number) end
   end
   local moduleCount = 0
   for _ in pairs(walk.modules) do moduleCount = moduleCount + 1 end
   return setmetatable({
      guards = walk.guards:finish(), hostObjects = walk.hostObjects, graphs = walk.graphs, method = range.pass.method,
      native = native, owner = ownerOf(native), keyCount = #keys, writes = writes, compared = comparedTensors,
      numbers = walk.numbers, callCount = callCount, hasContraction = hasContraction, moduleCount = moduleCount,
   }, Capture)
end

--- Runs a range of steps, and gives a capture of them if they can be replayed.
function Capture.take(network, range, values)
   local walk, watch = budget.spendOn(prepare, network, range, values)
   if not watch then return inner.run(network, range, values) end
   local keys = inner.runNoted(network, range, values, walk.tensors, watch)
   return budget.spendOn(finish, range, walk, watch, keys)
end

-- Compiled code would keep the closures in these, and so their network, alive.
for _, cold in ipairs{walkRange, guardWrittenTables, prepare, finish, Capture.take} do jit.off(cold, true) end

-- The conditions that guards cannot express.
local function restHolds(self, tables, tensors)
   if not hostObjects.allMatch(self.hostObjects, tables) then return false end
   if not compared.areDistinct(self.compared, tensors) then return false end
   for i = 1, #self.graphs do
      if wiring.of(tables[self.graphs[i][1]], self.method) ~= self.graphs[i][2] then return false end
   end
   return true
end

--- Whether all of Lua's state is as it was. `tables` has the two roots. It and `tensors` get what the guards find.
function Capture:holds(tables, tensors)
   if not self.guards:hold(tables, tensors) then return false end
   if restHolds(self, tables, tensors) then return true end
   internal.forgetFoundTensors()
   return false
end

-- What the guards have found. They are emptied after each use, so that they keep nothing alive.
local tables, tensors = {}, {}

local function forgetFound()
   clearTable(tables)
   clearTable(tensors)
end

local function replay(self)
   local keys = self.keyCount > 0 and random.nextKeys(self.keyCount) or NO_KEYS
   local made = internal.replay(keys, self.native)
   if not made then return false end
   if self.keyCount > 0 then random.skipKeys(self.keyCount) end
   self.writes:redo(tables, tensors, made)
   budget.noteAttempt(self.callCount)
   return true
end

--- Does what the steps would, if all that they read is as it was. Otherwise it does nothing, and gives false.
function Capture:replay(network, _, values)
   forgetFound()
   tables[Capture.NETWORK], tables[Capture.VALUES] = network, values
   local isDone = self:holds(tables, tensors) and replay(self)
   forgetFound()
   return isDone
end

--- The first step with a number in its fields that is not as in an earlier capture, if the two are alike otherwise.
function Capture:stepWithOtherNumber(earlier)
   for i = 1, #self.numbers == #earlier.numbers and #self.numbers or 0 do
      local own, other = self.numbers[i], earlier.numbers[i]
      if own[1] ~= other[1] or own[2] ~= other[2] then return nil end
      if own[3] ~= other[3] then return own[4] end
   end
end

return Capture
