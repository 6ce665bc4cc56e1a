-- Writes the methods of classes that only hand their tensors and settings to a THNN operation.
local common = require 'nn.support.common'

local kernel = {}

local function nothing() end

-- `settings(module, input)` returns the arguments that follow the tensors, the same in both directions.
function kernel.layer(class, op, settings)
   local forward, backward = op .. '_updateOutput', op .. '_updateGradInput'
   settings = settings or nothing
   function class:updateOutput(input)
      input.THNN[forward](input:cdata(), self.output:cdata(), settings(self, input))
      return self.output
   end
   function class:updateGradInput(input, gradOutput)
      input.THNN[backward](input:cdata(), gradOutput:cdata(), self.gradInput:cdata(), settings(self, input))
      return self.gradInput
   end
end

-- The same, for an operation whose backward pass also takes the output.
function kernel.layerWithOutput(class, op, settings)
   local backward = op .. '_updateGradInput'
   settings = settings or nothing
   kernel.layer(class, op, settings)
   function class:updateGradInput(input, gradOutput)
      input.THNN[backward](input:cdata(), gradOutput:cdata(), self.gradInput:cdata(), self.output:cdata(),
         settings(self, input))
      return self.gradInput
   end
end

local function sizeAverage(criterion)
   return criterion.sizeAverage
end

local function plainTarget(_, target)
   return target
end

function kernel.classTarget(criterion, target, input)
   return common.indices(criterion, 'target', target, input)
end

-- `settings(criterion, target)` defaults to sizeAverage alone; `prepare(criterion, target, input)` may convert the
-- target.
function kernel.criterion(class, op, settings, prepare)
   local forward, backward = op .. '_updateOutput', op .. '_updateGradInput'
   settings, prepare = settings or sizeAverage, prepare or plainTarget
   function class:__init(average)
      nn.Criterion.__init(self)
      self.sizeAverage = average ~= false
   end
   function class:updateOutput(input, target)
      target = prepare(self, target, input)
      self.output_tensor = self.output_tensor or input.new(1)
      input.THNN[forward](input:cdata(), target:cdata(), self.output_tensor:cdata(), settings(self, target))
      self.output = self.output_tensor[1]
      return self.output
   end
   function class:updateGradInput(input, target)
      target = prepare(self, target, input)
      input.THNN[backward](input:cdata(), target:cdata(), self.gradInput:cdata(), settings(self, target))
      return self.gradInput
   end
end

return kernel
