-- Writes the methods of classes that only hand their tensors and settings to a THNN operation.
local geometry = require 'clcore.nn.geometry'

local kernel = {}

local function nothing() end

-- `settings(module, input)` returns the arguments that follow the tensors, the same in both directions.
function kernel.layer(class, op, settings)
   local forward, backward = op .. '_updateOutput', op .. '_updateGradInput'
   settings = settings or nothing
   function class:updateOutput(input)
      input.THNN[forward](input, self.output, settings(self, input))
      return self.output
   end
   function class:updateGradInput(input, gradOutput)
      input.THNN[backward](input, gradOutput, self.gradInput, settings(self, input))
      return self.gradInput
   end
end

-- The same, for an operation whose backward pass also takes the output.
function kernel.layerWithOutput(class, op, settings)
   local backward = op .. '_updateGradInput'
   settings = settings or nothing
   kernel.layer(class, op, settings)
   function class:updateGradInput(input, gradOutput)
      input.THNN[backward](input, gradOutput, self.gradInput, self.output,
         settings(self, input))
      return self.gradInput
   end
end

-- For a layer with a weight and a bias. Each list names the fields that follow those in one of the three phases, and
-- one that is left out is the same as the one before it.
function kernel.learnt(class, op, forward, backward, accumulate)
   local updateOutput, updateGradInput = op .. '_updateOutput', op .. '_updateGradInput'
   local accGradParameters = op .. '_accGradParameters'
   backward = backward or forward
   local forwardFields = geometry.fields('weight bias ' .. forward)
   local backwardFields = geometry.fields('weight ' .. backward)
   local accumulateFields = geometry.fields('gradWeight gradBias ' .. (accumulate or backward))
   function class:updateOutput(input)
      input.THNN[updateOutput](input, self.output, forwardFields(self))
      return self.output
   end
   function class:updateGradInput(input, gradOutput)
      if not self.gradInput then return end
      input.THNN[updateGradInput](input, gradOutput, self.gradInput, backwardFields(self))
      return self.gradInput
   end
   function class:accGradParameters(input, gradOutput, scale)
      input.THNN[accGradParameters](input, gradOutput, accumulateFields(self, scale or 1))
   end
end

local function sizeAverage(criterion)
   return criterion.sizeAverage
end

local function plainTarget(_, target)
   return target
end

-- THNN takes class numbers in a tensor of any type.
function kernel.classTarget(_, target)
   return tonumber(target) and torch.LongTensor{target} or target
end

-- The constructor of a criterion whose one argument is sizeAverage.
function kernel.takeSizeAverage(criterion, average)
   nn.Criterion.__init(criterion)
   criterion.sizeAverage = average ~= false
end

-- The constructor of a criterion that has no arguments: it averages until its field sizeAverage is cleared.
function kernel.alwaysAverage(criterion)
   kernel.takeSizeAverage(criterion)
end

-- `settings(criterion, target)` defaults to sizeAverage alone; `prepare(criterion, target, input)` may convert the
-- target.
function kernel.criterion(class, op, settings, prepare)
   local forward, backward = op .. '_updateOutput', op .. '_updateGradInput'
   settings, prepare = settings or sizeAverage, prepare or plainTarget
   function class:updateOutput(input, target)
      target = prepare(self, target, input)
      self.output_tensor = self.output_tensor or input.new(1)
      input.THNN[forward](input, target, self.output_tensor, settings(self, target))
      self.output = self.output_tensor[1]
      return self.output
   end
   function class:updateGradInput(input, target)
      target = prepare(self, target, input)
      input.THNN[backward](input, target, self.gradInput, settings(self, target))
      return self.gradInput
   end
end

return kernel
