-- A range of steps in one network, and the decision, each time that it runs, whether to replay, capture or just run it.
--
-- A segment is captured once it has been given the same sizes a few times. If some of its steps cannot be captured, it
-- divides itself into parts: those steps are called, and the ranges between them are segments of their own.

local budget = require 'clnn.replay.budget'
local Capture = require 'clnn.replay.Capture'
local Family = require 'clnn.replay.Family'
local graph = require 'clcore.graph'
local inner = require 'clnn.replay.inner'
local internal = require('cltorch_native').internal
local ofDeviceTensor = require('clcore.elements').ofDeviceTensor
local ranges = require 'clnn.replay.ranges'
local Recent = require 'clnn.replay.Recent'
local stagesOf = require 'clnn.replay.stages'
local Walk = require 'clnn.replay.Walk'

local Segment = {replay = Capture.replay}
Segment.__index = Segment

-- Any run but a replay spends some of its family's credit. With none left the segment pauses, each time for longer.
-- A capture takes about as long as this many replays save.
local COST_OF_MISS, COST_OF_CAPTURE, CREDIT_AFTER_PAUSE = 1, 20, 24
-- Where one member captures in vain, so will the others. The family is charged this for each of them.
local COST_OF_VAIN_CAPTURE = 6
local FIRST_PAUSE, LONGEST_PAUSE = 64, 8192
-- A pass with nothing to replay is looked at again after so many runs, in case its network has changed.
local PAUSE_OF_CALLS = 512
-- Guards cost about as much as this many native calls. So a single module is replayed only if it makes more.
local LEAST_CALLS_OF_ONE_MODULE = 12
-- Several modules that are only a part of their pass must make this many, or a contraction, which takes as long.
local LEAST_CALLS_OF_A_PART = 4

-- Steps that are called as they are. Networks inside them are replayed by themselves.
local Called = {}
Called.__index = Called

function Called.onlyCalls()
   return true
end

function Called:run(network, values)
   local range = self.range
   graph.runSteps(network, range.pass, values, range.first, range.last)
end

local function newSegment(range, descriptions)
   return setmetatable({
      range = range, descriptions = descriptions, family = Family.join(range, descriptions),
      captures = Recent.new(), misses = Recent.new(), hasFailed = false,
      pause = FIRST_PAUSE, pausedRuns = 0,
      isSteady = false,    -- whether the last two runs replayed the same capture
      unusedCapture = nil, -- the last capture, until there is a replay
      lastSizes = 0,       -- the fingerprint of the last run's inputs
   }, Segment)
end

--- The segment for a whole pass of a network.
function Segment.new(network, pass)
   local mayAccept, descriptions, stages = {}, {}, stagesOf(network, pass)
   for step = 1, pass.count do
      local module = pass:moduleAt(network, step)
      mayAccept[step] = (not module or Walk.mayAccept(module, pass.method)) and stages[step]
      descriptions[step] = module and mayAccept[step] and Family.describe(module) or ''
   end
   local self = setmetatable({range = ranges.of(pass, 1, pass.count), descriptions = descriptions}, Segment)
   self:divide(mayAccept)
   for _, part in ipairs(self.parts) do
      local last = part.range.last
      part.endsStage = last < pass.count and stages[last] ~= stages[last + 1]
   end
   return self
end

-- `canReplay` has an answer for each step. Neighbours with the same answer share a part.
function Segment:divide(canReplay)
   self.captures, self.unusedCapture = nil, nil
   self.parts = ranges.divide(self.range, canReplay, function(range, isReplayable)
      return isReplayable and newSegment(range, self.descriptions) or setmetatable({range = range}, Called)
   end)
end
-- Compiled code would keep the closure in there, and so the captures, alive.
jit.off(Segment.divide, true)

function Segment:learnDivision(canReplay)
   self.family:noteDivision(self.range, canReplay)
   self:divide(canReplay)
end

-- A number that is the same for values of the same sizes. It needs only to tell most others apart.
local function fingerprint(value, depth)
   if type(value) == 'number' then return value % 2 ^ 20 end
   if ofDeviceTensor[getmetatable(value)] then return value:nElement() end
   local sum = 0
   for i = 1, type(value) == 'table' and depth > 0 and math.min(#value, 64) or 0 do
      sum = (sum * 31 + fingerprint(value[i], depth - 1) + 1) % 2 ^ 31
   end
   return sum
end

local function sizesOfInputs(range, values)
   -- Steps that only add up gradients find their tensors in the modules, where the pass's own gradient has led to them.
   local sizes = range.imports[1] == 'scale' and #range.imports == 1 and fingerprint(values.gradOutput, 3) or 0
   for _, key in ipairs(range.imports) do sizes = (sizes * 31 + fingerprint(values[key], 3)) % 2 ^ 31 end
   return sizes
end

-- Replays a capture for these sizes: one of the family's latest, or else one of the segment's own. It has `tried` one.
function Segment:replayAny(network, values, sizes, tried)
   local shared, own = self.family.captures, self.captures
   for i = 1, #shared + #own do
      local capture = shared[i] or own[i - #shared]
      local isUntried = capture.sizes == sizes and capture ~= tried and (i <= #shared or not shared:find(capture))
      if isUntried and Segment.replay(capture, network, self.range, values) then
         self.isSteady = own[1] == capture
         own:use(capture)
         if i <= #shared then shared:use(capture) end
         return true
      end
   end
   return false
end

-- Runs each step under a capture of its own, to find those that cannot be replayed.
function Segment:survey(network, values)
   local range, canReplay, hasObstacle = self.range, {}, false
   for step = range.first, range.last do
      canReplay[step] = Capture.take(network, ranges.of(range.pass, step, step), values) ~= nil
      hasObstacle = hasObstacle or not canReplay[step]
   end
   self.hasFailed = false
   if hasObstacle then self:learnDivision(canReplay) end
end

local function isWorthReplaying(capture, range)
   if capture.moduleCount < 2 then return capture.callCount >= LEAST_CALLS_OF_ONE_MODULE end
   local isWholePass = range.first == 1 and range.last == range.pass.count
   if isWholePass then return capture.callCount > 1 end
   return capture.hasContraction or capture.callCount >= LEAST_CALLS_OF_A_PART
end

-- A module whose setting the program changes before each run is called, so that the others can be replayed.
function Segment:isolateChangingStep(capture)
   local earlier = self.unusedCapture
   local changing = earlier and capture:stepWithOtherNumber(earlier)
   if not changing then return false end
   local canReplay = {}
   for step = self.range.first, self.range.last do canReplay[step] = step ~= changing end
   self:learnDivision(canReplay)
   return true
end

function Segment:capture(network, values, sizes, miss)
   if self.hasFailed then return self:survey(network, values) end
   local capture = Capture.take(network, self.range, values)
   if not capture then
      -- The first time with these sizes, the cause may be a passing one, such as a buffer that had to grow.
      self.hasFailed = self.misses:find(miss) ~= nil
   elseif not isWorthReplaying(capture, self.range) then
      self:learnDivision {}
   elseif not self:isolateChangingStep(capture) then
      capture.sizes, self.unusedCapture = sizes, capture
      -- It counts as its first replay, so that the pass is tried again even if it has used up the budget.
      budget.noteAttempt(capture.callCount)
      self.captures:use(capture)
      self.family.captures:use(capture)
   end
end

function Segment:miss(network, values, sizes)
   local family = self.family
   -- What steps do depends on the sizes of their inputs, and on those that they were given the time before.
   local miss = self.lastSizes % 2 ^ 21 * 2 ^ 31 + sizes
   if not budget.isLeft() then
      budget.noteAttempt(0)
      self.misses:use(miss)
      return inner.run(network, self.range, values)
   end
   -- A first run is not captured, as it makes the modules' buffers.
   local isForOthers = self.misses[1] ~= nil and not self.hasFailed and family:asksForCapture(miss)
   local shouldCapture = isForOthers or self.misses:find(miss) ~= nil
   local wasInVain = self.unusedCapture and not isForOthers
   local costOfCapture = math.max(COST_OF_CAPTURE, wasInVain and COST_OF_VAIN_CAPTURE * family.members or 0)
   if shouldCapture then self:capture(network, values, sizes, miss) else inner.run(network, self.range, values) end
   self.misses:use(miss)
   if not family:spend(shouldCapture and costOfCapture or COST_OF_MISS) then
      self.pausedRuns, self.pause = self.pause, math.min(4 * self.pause, LONGEST_PAUSE)
      self.isResuming = true
   end
end

-- These run too seldom for compiling them to pay.
for _, cold in ipairs{Segment.new, newSegment, Segment.survey, Segment.capture} do jit.off(cold) end

function Segment:replayOrMiss(network, values)
   local usual = self.isSteady and self.captures[1]
   if usual and Segment.replay(usual, network, self.range, values) then return self.family:earn(1) end
   if self.isResuming then self.family:earn(CREDIT_AFTER_PAUSE) end
   self.isSteady, self.isResuming = false, false
   local sizes = sizesOfInputs(self.range, values)
   if self:replayAny(network, values, sizes, usual) then
      self.unusedCapture = nil
      self.family:earn(1)
   elseif self.family.division then
      self:divide(self.family.division)
      self:run(network, values)
   else
      self:miss(network, values, sizes)
   end
   self.lastSizes = sizes
end

function Segment:onlyCalls()
   for i = 1, self.parts and #self.parts or 0 do
      if not self.parts[i]:onlyCalls() then return false end
   end
   return self.parts ~= nil
end

--- For how many of the next runs the segment would replay nothing, or nil. The caller must then make those without it.
function Segment:takePause()
   if self:onlyCalls() then return PAUSE_OF_CALLS end
   if self.parts or self.pausedRuns == 0 then return nil end
   local runs = self.pausedRuns
   self.pausedRuns = 0
   return runs
end

function Segment:run(network, values)
   local parts = self.parts
   if parts then
      for i = 1, #parts do
         parts[i]:run(network, values)
         if parts[i].endsStage then internal.endRun() end
      end
   elseif self.pausedRuns > 0 then
      self.pausedRuns = self.pausedRuns - 1
      inner.run(network, self.range, values)
   else
      self:replayOrMiss(network, values)
   end
end

return Segment
