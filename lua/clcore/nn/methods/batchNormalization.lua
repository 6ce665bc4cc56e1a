-- The passes of the batch normalisations. They also run on Torch7's host tensors, whose THNN takes only handles.

local common = require 'clcore.nn.common'

local methods = {}

local function handle(tensor)
   return tensor and tensor:cdata() or nil
end

-- `tensor` with a batch dimension, which evaluation may leave out.
local function batched(self, tensor)
   local batch = tensor:dim() == self.nDim - 1 and not self.train and nn.utils.addSingletonDimension(tensor) or tensor
   if batch:dim() ~= self.nDim or batch:size(2) ~= self.running_mean:nElement() then
      common.fail(self, 'expected a %dD batch with %d features, got %s', self.nDim, self.running_mean:nElement(),
         common.sizeText(tensor))
   end
   return batch:contiguous()
end

-- Whether the batch's own statistics are used. One image has a variance, and instance normalisation counts on that.
-- A single value for each feature has none, and only cudnn's layers measure it.
local function measures(self, batch)
   if not self.train then return false end
   return self.measuresAlone and true or batch:nElement() > batch:size(2)
end

-- The arguments that both passes have, from the running mean on.
local function statistics(self)
   local mean, variance = self.running_mean, self.running_var
   return handle(mean), handle(variance), handle(common.slot(self, 'save_mean', mean):resizeAs(mean)),
      handle(common.slot(self, 'save_std', variance):resizeAs(variance))
end

function methods:updateOutput(input)
   local normalize, batch = input.THNN.BatchNormalization_updateOutput, batched(self, input)
   local mean, variance, batchMean, batchStd = statistics(self)
   normalize(handle(batch), handle(self.output:resizeAs(batch)), handle(self.weight), handle(self.bias), mean, variance,
      batchMean, batchStd, measures(self, batch), self.momentum, self.eps)
   return self.output
end

local function backward(self, input, gradOutput, scale, gradInput, gradWeight, gradBias)
   local differentiate = input.THNN.BatchNormalization_backward
   local batch, gradient = batched(self, input), batched(self, gradOutput)
   if measures(self, batch) and not (self.save_mean and self.save_mean:dim() > 0) then
      common.fail(self, 'backward needs a forward pass first')
   end
   local mean, variance, batchMean, batchStd = statistics(self)
   differentiate(handle(batch), handle(gradient), handle(gradInput and gradInput:resizeAs(batch)), handle(gradWeight),
      handle(gradBias), handle(self.weight), mean, variance, batchMean, batchStd, measures(self, batch), scale or 1,
      self.eps)
   return self.gradInput
end

function methods:backward(input, gradOutput, scale)
   return backward(self, input, gradOutput, scale, self.gradInput, self.gradWeight, self.gradBias)
end

function methods:updateGradInput(input, gradOutput)
   return backward(self, input, gradOutput, 1, self.gradInput)
end

function methods:accGradParameters(input, gradOutput, scale)
   if self.gradWeight then backward(self, input, gradOutput, scale, nil, self.gradWeight, self.gradBias) end
end

return methods
