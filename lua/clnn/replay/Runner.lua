-- Runs one pass of one network, time after time, and decides when to replay it. It goes through four states:
-- it waits, surveys a first run, surveys a second, and replays. If replays keep failing it waits again, for longer.

local graph = require 'clcore.graph'
local stock = require 'clnn.replay.stock'
local Stretch = require 'clnn.replay.Stretch'
local survey = require 'clnn.replay.survey'

local Runner = {}
Runner.__index = Runner

-- Recording costs several plain runs. A run that replays earns one credit, and one that has to record spends some.
local MOST_CREDIT, COST_OF_RECORDING = 12, 3
local FIRST_PAUSE, LONGEST_PAUSE = 16, 4096

--- `siblings` holds the runners of all the network's passes.
function Runner.new(pass, siblings)
   local self = setmetatable({pass = pass, siblings = siblings, pause = FIRST_PAUSE}, Runner)
   self:wait(2 * pass.order)
   return self
end

function Runner:wait(runs)
   self.state, self.waits, self.prints, self.parts = self.waiting, runs, nil, nil
end

function Runner:backOff()
   self:wait(self.pause)
   self.pause = math.min(2 * self.pause, LONGEST_PAUSE)
end

function Runner:waiting(network, values)
   self.waits = self.waits - 1
   if self.waits <= 0 then self.state = self.surveyingFirst end
   graph.runSteps(network, self.pass, values, 1, self.pass.count)
end

function Runner:surveyingFirst(network, values)
   self.prints, self.state = survey.first(network, self.pass, values), self.surveyingSecond
end

-- Cuts a pass into stretches, and ranges of steps that are called. To replay a single layer would save nothing.
local function divide(network, pass, canReplay)
   local parts, first, isWorthwhile = {}, 1, false
   for i = 1, pass.count do
      if i == pass.count or not canReplay[i] ~= not canReplay[i + 1] then
         local module = pass.moduleAt(network, i)
         local isStretch = canReplay[i] and (i > first or module and module.modules)
         table.insert(parts, isStretch and Stretch.new(pass, first, i) or {first = first, last = i})
         first, isWorthwhile = i + 1, isWorthwhile or isStretch
      end
   end
   return isWorthwhile and parts
end

function Runner:surveyingSecond(network, values)
   self.generation = stock.generation()
   local parts = divide(network, self.pass, survey.second(network, self.pass, values, self.prints))
   if not parts then return self:backOff() end
   self.state, self.prints, self.parts, self.credit = self.replaying, nil, parts, MOST_CREDIT
   -- The later passes will now be given the same tensors each time, so they survey again.
   for _, sibling in pairs(self.siblings) do
      local gap = sibling.pass.order - self.pass.order
      if gap > 0 then sibling:wait(2 * gap - 1) end
   end
end

function Runner:replaying(network, values)
   local parts, generation, hasRecorded = self.parts, stock.generation(), false
   local hasSameMethods = generation == self.generation
   for i = 1, #parts do
      local part = parts[i]
      if not part.replay then
         graph.runSteps(network, self.pass, values, part.first, part.last)
      elseif not (hasSameMethods and part:replay(values)) then
         part:record(network, values)
         hasRecorded = true
      end
   end
   self.generation = generation
   self.credit = math.min(self.credit + (hasRecorded and -COST_OF_RECORDING or 1), MOST_CREDIT)
   if self.credit <= 0 then self:backOff() end
end

function Runner:run(network, values)
   self:state(network, values)
end

return Runner
