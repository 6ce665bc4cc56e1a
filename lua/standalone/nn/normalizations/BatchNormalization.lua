-- Gives each feature zero mean and unit variance over the batch, and then a learned scale and bias.

local common = require 'nn.support.common'

local BatchNormalization, parent = torch.class('nn.BatchNormalization', 'nn.Module')
BatchNormalization.__version = 2
BatchNormalization.nDim = 2
common.scratch(BatchNormalization, 'save_mean', 'save_std', '_input', '_gradOutput')

function BatchNormalization:__init(features, eps, momentum, affine)
   parent.__init(self)
   if type(features) ~= 'number' or features < 1 then common.fail(self, 'needs the number of features') end
   self.eps, self.momentum, self.affine, self.train = eps or 1e-5, momentum or 0.1, affine ~= false, true
   self.running_mean, self.running_var = torch.Tensor(features), torch.Tensor(features)
   if self.affine then common.allocate(self, {features}, {features}) end
   self:reset()
end

function BatchNormalization:reset()
   if self.weight then self.weight:uniform() end
   if self.bias then self.bias:zero() end
   self.running_mean:zero()
   self.running_var:fill(1)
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

-- A single value for each feature has no variance. One image has, and instance normalisation counts on that.
local function measures(self, batch)
   return self.train and batch:nElement() > batch:size(2)
end

local function statistics(self)
   local mean, var = self.running_mean, self.running_var
   return mean, var, common.slot(self, 'save_mean', mean):resizeAs(mean),
      common.slot(self, 'save_std', var):resizeAs(var)
end

function BatchNormalization:updateOutput(input)
   local normalize, batch = input.THNN.BatchNormalization_updateOutput, batched(self, input)
   local mean, var, batchMean, batchStd = statistics(self)
   normalize(batch, self.output:resizeAs(batch), self.weight, self.bias, mean, var,
      batchMean, batchStd, measures(self, batch), self.momentum, self.eps)
   return self.output
end

local function backward(self, input, gradOutput, scale, gradInput, gradWeight, gradBias)
   local differentiate = input.THNN.BatchNormalization_backward
   local batch, gradient = batched(self, input), batched(self, gradOutput)
   local mean, var, batchMean, batchStd = statistics(self)
   differentiate(batch, gradient, gradInput and gradInput:resizeAs(batch), gradWeight, gradBias, self.weight, mean, var,
      batchMean, batchStd, measures(self, batch), scale or 1, self.eps)
   return self.gradInput
end

function BatchNormalization:backward(input, gradOutput, scale)
   return backward(self, input, gradOutput, scale, self.gradInput, self.gradWeight, self.gradBias)
end

function BatchNormalization:updateGradInput(input, gradOutput)
   return backward(self, input, gradOutput, 1, self.gradInput)
end

function BatchNormalization:accGradParameters(input, gradOutput, scale)
   if self.gradWeight then backward(self, input, gradOutput, scale, nil, self.gradWeight, self.gradBias) end
end

function BatchNormalization:__tostring__()
   return ('%s (%dD) (%d)'):format(torch.type(self), self.nDim, self.running_mean:nElement())
end
