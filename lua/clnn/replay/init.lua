-- Replay: once an nn.Sequential or nn.gModule has run a few times on the device, the operations of its stock modules
-- are queued again from a recording, without running their Lua. docs/contribute/architecture.md says how.

local graph = require 'clcore.graph'
local override = require 'clnn.override'
local Runner = require 'clnn.replay.Runner'
local sequence = require 'clnn.replay.sequence'
local stock = require 'clnn.replay.stock'
local Stretch = require 'clnn.replay.Stretch'

local isEnabled = os.getenv 'CLTORCH_REPLAY' ~= '0'

-- By network and then by method. They are kept here so that no checkpoint or clone has them.
local runners = setmetatable({}, {__mode = 'k'})

function clnn.setReplay(enabled)
   isEnabled, runners = enabled and enabled ~= 0, setmetatable({}, {__mode = 'k'})
end

-- A network inside one that is being recorded just runs.
local function mayReplay(network)
   return isEnabled and not Stretch.isRecording and override.isCl(network.output)
end

local function replay(network, pass, values)
   local own = runners[network] or {}
   runners[network] = own
   if not (own[pass.method] and own[pass.method].pass == pass) then own[pass.method] = Runner.new(pass, own) end
   own[pass.method]:run(network, values)
   return values[pass.last]
end

local runPlainly = graph.run
function graph.run(network, pass, values)
   return (mayReplay(network) and replay or runPlainly)(network, pass, values)
end

local function hasStockMethods(className, methods)
   local class = torch.getmetatable(className)
   for name in pairs(methods) do
      if not stock.isMethod(class[name]) then return false end
   end
   return true
end

local function runMethod(passOf, network, method, ...)
   local pass = passOf(network, method)
   return replay(network, pass, graph.newValues(pass, ...))
end

-- Methods for a class whose `passOf(network, method)` gives its passes.
local function methodsFor(passOf)
   return {
      updateOutput = function(self, input)
         self.output = runMethod(passOf, self, 'updateOutput', input)
         return self.output
      end,
      updateGradInput = function(self, input, gradOutput)
         self.gradInput = runMethod(passOf, self, 'updateGradInput', input, gradOutput)
         return self.gradInput
      end,
      accGradParameters = function(self, input, gradOutput, scale)
         runMethod(passOf, self, 'accGradParameters', input, gradOutput, scale or 1)
      end,
   }
end

local sequential = methodsFor(sequence.pass)
function sequential.backward(self, input, gradOutput, scale)
   self.gradInput = runMethod(sequence.pass, self, 'backward', input, gradOutput, scale or 1)
   return self.gradInput
end

if hasStockMethods('nn.Sequential', sequential) then
   override.methods('nn.Sequential', sequential, function(self) return self.modules[1] and mayReplay(self) end)
end

-- The standalone host's gModule goes through graph.run by itself. Torch7's keeps the cases that it would refuse, or
-- that a script or an old version has made unusual.
if not torch._standalone then
   require 'cltorch.whenLoaded'('nngraph', function()
      local methods, runForward = methodsFor(graph.pass), nn.gModule.runForwardFunction
      if not (stock.isMethod(runForward) and hasStockMethods('nn.gModule', methods)) then return end

      local function fits(list, count) return count == 1 or type(list) == 'table' and #list == count end
      local function isUsual(self)
         return mayReplay(self) and (self.nInputs or 0) > 0 and not self.verbose
            and self.runForwardFunction == runForward
      end
      override.methods('nn.gModule', {updateOutput = methods.updateOutput}, function(self, input)
         return isUsual(self) and fits(input, self.nInputs)
      end)
      methods.updateOutput = nil
      override.methods('nn.gModule', methods, function(self, _, gradOutput)
         return isUsual(self) and self.innode.data.input and fits(gradOutput, #self.outnode.children)
      end)
   end)
end
