-- Replay: once a network has run a few times on the device, what its stock modules do is queued again from a capture,
-- without running their Lua. This file makes the passes of containers and criteria go through it.
-- docs/contribute/architecture.md describes the whole.

local budget = require 'clnn.replay.budget'
local Capture = require 'clnn.replay.Capture'
local functions = require 'clnn.replay.functions'
local graph = require 'clcore.graph'
local inner = require 'clnn.replay.inner'
local isStock = require('clnn.records').isStock
local nodes = require 'clnn.replay.passes.nodes'
local override = require 'clnn.override'
local ranges = require 'clnn.replay.ranges'
local Segment = require 'clnn.replay.Segment'
local sequence = require 'clnn.replay.passes.sequence'
local whenLoaded = require 'cltorch.whenLoaded'
local wholePass = require 'clnn.replay.passes.whole'

local WEAK_KEYS = {__mode = 'k'}
local PASSES = {'updateOutput', 'updateGradInput', 'accGradParameters', 'backward'}

local isEnabled
-- By network and then by method. They are kept here so that no checkpoint or clone has them. A segment refers to no
-- network, or this table would keep that alive.
local segments
-- By method and then by network, how many more calls go straight to the class's own method, as replay gains nothing.
local pauses

--- `mode` is true, false, 'always' or 'check'.
function clnn.setReplay(mode)
   isEnabled, segments = mode and mode ~= 0 and mode ~= '0', setmetatable({}, WEAK_KEYS)
   pauses = {}
   for _, method in ipairs(PASSES) do pauses[method] = setmetatable({}, WEAK_KEYS) end
   Segment.replay = mode == 'check' and require 'clnn.replay.check' or Capture.replay
   Capture.wantsAllObjects = mode == 'check'
   budget.isUnlimited = mode == 'always' or mode == 'check'
   ranges.forgetAll()
end

clnn.setReplay(os.getenv 'CLTORCH_REPLAY' or true)

local isCl = override.isCl

local function mayReplay(network, input, gradOutput)
   return isEnabled and not inner.isRunning and (isCl(input) or isCl(rawget(network, 'output')) or isCl(gradOutput))
end

local function newSegment(network, pass)
   local segment = Segment.new(network, pass)
   segments[network] = segments[network] or {}
   segments[network][pass.original or pass.method] = segment
   return segment
end

-- Runs a pass by its segment, and gives that. With no budget left, it does so only if the last such run saved time.
local function runPass(network, pass, values)
   local segment = segments[network] and segments[network][pass.original or pass.method]
   if segment and segment.range.pass ~= pass then segment = nil end
   local isTried = segment and segment.hasSavedTime or budget.isLeft()
   if not isTried then return graph.runSteps(network, pass, values, 1, pass.count) end
   segment = segment or budget.spendOn(newSegment, network, pass)
   local saved = budget.saved()
   segment:run(network, values)
   segment.hasSavedTime = budget.saved() > saved
   return segment
end

local function replay(network, pass, values)
   local segment = runPass(network, pass, values)
   pauses[pass.method][network] = segment and segment:takePause()
   return values[pass.last]
end

-- Installs methods that call `replay`. The class's own ones run during a pause, and where `applies` does not hold.
local function install(className, methods, applies)
   for name, method in pairs(methods) do
      override.methods(className, {[name] = method}, function(self, input, gradOutput)
         local left = pauses[name][self]
         if not left then return applies(self, input, gradOutput) end
         pauses[name][self] = left > 1 and left - 1 or nil
         return false
      end)
   end
end

-- A graph's own passes are the quickest way to run it, so its segment sits out a pause by itself.
local function replayGraph(network, pass, values)
   pass.moduleAt, pass.walkStep = nodes.moduleAt, nodes.walkStep
   runPass(network, pass, values)
   return values[pass.last]
end

local runPlainly = graph.run
function graph.run(network, pass, values)
   local isReplayed = mayReplay(network, values.input, values.gradOutput) and pass.method ~= 'accUpdateGradParameters'
   return (isReplayed and replayGraph or runPlainly)(network, pass, values)
end

local function hasStockMethods(className, methods)
   local class = torch.getmetatable(className)
   for name in pairs(methods) do
      if not isStock(class[name]) then return false end
   end
   return true
end

-- The methods of a class whose `passOf(network, method)` gives its passes, and whose passes `run` runs.
local function methodsFor(passOf, run)
   local function runMethod(network, method, ...)
      local pass = passOf(network, method)
      return run(network, pass, graph.newValues(pass, ...))
   end
   return {
      updateOutput = function(self, input)
         self.output = runMethod(self, 'updateOutput', input)
         return self.output
      end,
      updateGradInput = function(self, input, gradOutput)
         self.gradInput = runMethod(self, 'updateGradInput', input, gradOutput)
         return self.gradInput
      end,
      accGradParameters = function(self, input, gradOutput, scale)
         runMethod(self, 'accGradParameters', input, gradOutput, scale or 1)
      end,
      backward = function(self, input, gradOutput, scale)
         self.gradInput = runMethod(self, 'backward', input, gradOutput, scale or 1)
         return self.gradInput
      end,
   }
end

local sequential = methodsFor(sequence.pass, replay)
if hasStockMethods('nn.Sequential', sequential) then
   install('nn.Sequential', sequential, function(self, input, gradOutput)
      return self.modules[1] and mayReplay(self, input, gradOutput)
   end)
end

-- Makes those of the named methods that a class itself defines go through replay, each as one step.
local function replayWhole(className, names, applies)
   local class, methods = torch.getmetatable(className), {}
   for _, name in ipairs(names) do
      local pass = rawget(class, name) and wholePass(name, class[name])
      methods[name] = pass and function(self, ...) return replay(self, pass, graph.newValues(pass, ...)) end
   end
   install(className, methods, applies)
end

local function inherits(class, ancestorName)
   local ancestor = torch.getmetatable(ancestorName)
   repeat class = getmetatable(class) until class == nil or class == ancestor
   return class ~= nil
end

-- A criterion's forward pass reads the loss, which a replay cannot do.
for name in pairs(nn) do
   local className = 'nn.' .. tostring(name)
   local class = torch.getmetatable(className)
   if class and inherits(class, 'nn.Container') and name ~= 'Sequential' and name ~= 'gModule' then
      replayWhole(className, PASSES, mayReplay)
   elseif class and inherits(class, 'nn.Criterion') then
      replayWhole(className, {'updateGradInput'}, mayReplay)
   end
end

-- The standalone host's gModule goes through graph.run by itself. Torch7's keeps the cases that it would refuse, or
-- that a script or an old version has made unusual.
local function replayTorch7Graphs()
   local methods, runForward = methodsFor(graph.pass, replayGraph), nn.gModule.runForwardFunction
   if not (isStock(runForward) and hasStockMethods('nn.gModule', methods)) then return end
   local gModule, Container = torch.getmetatable 'nn.gModule', torch.getmetatable 'nn.Container'

   local function fits(list, count) return count == 1 or type(list) == 'table' and #list == count end
   local function isUsual(self, ...)
      return mayReplay(self, ...) and (self.nInputs or 0) > 0 and not rawget(self, 'verbose')
         and self.runForwardFunction == runForward
   end
   local function isUsualBackward(self, input, gradOutput)
      return isUsual(self, input, gradOutput) and self.innode.data.input and fits(gradOutput, #self.outnode.children)
   end
   override.methods('nn.gModule', {updateOutput = methods.updateOutput}, function(self, input)
      return isUsual(self, input) and fits(input, self.nInputs)
   end)
   local halves = {updateGradInput = methods.updateGradInput, accGradParameters = methods.accGradParameters}
   override.methods('nn.gModule', halves, isUsualBackward)

   -- One pass does the work of both halves, as long as the program has replaced none of the three methods.
   local updateGradInput, accGradParameters = gModule.updateGradInput, gModule.accGradParameters
   local backward = gModule.backward
   function gModule.backward(self, input, gradOutput, scale)
      local areStock = self.updateGradInput == updateGradInput and self.accGradParameters == accGradParameters
         and Container.backward == backward
      local chosen = areStock and isUsualBackward(self, input, gradOutput) and methods.backward or Container.backward
      return chosen(self, input, gradOutput, scale)
   end
end

if not torch._standalone then whenLoaded('nngraph', replayTorch7Graphs) end

functions.takeAsOriginal()
whenLoaded('cltorch.cuda.exact', functions.takeAsOriginal)
