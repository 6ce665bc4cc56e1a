-- The normalisations. In training, cuDNN's batch normalisation measures a batch of one, where Torch7's nn would use
-- the running statistics. pix2pix and CycleGAN count on that.

local classes = require 'companions.cudnn.classes'

classes.define('SpatialCrossMapLRN', {})

local function handle(tensor)
   return tensor and tensor:cdata() or nil
end

local function measuresAlone(self, input)
   return self.train ~= false and input:dim() == self.nDim and input:size(1) == 1
end

-- The arguments that both passes have, from the running mean on.
local function statistics(self)
   for _, field in ipairs{'save_mean', 'save_std'} do
      self[field] = (self[field] or self.running_mean.new()):resizeAs(self.running_mean)
   end
   return handle(self.running_mean), handle(self.running_var), handle(self.save_mean), handle(self.save_std)
end

local function backward(self, input, gradOutput, scale, gradInput, gradWeight, gradBias)
   local mean, variance, batchMean, batchStd = statistics(self)
   input, gradOutput = input:contiguous(), gradOutput:contiguous()
   if gradInput then gradInput:resizeAs(input) end
   input.THNN.BatchNormalization_backward(handle(input), handle(gradOutput), handle(gradInput), handle(gradWeight),
      handle(gradBias), handle(self.weight), mean, variance, batchMean, batchStd, true, scale or 1, self.eps)
   return self.gradInput
end

local passes = {}

function passes:updateOutput(input)
   local mean, variance, batchMean, batchStd = statistics(self)
   input = input:contiguous()
   input.THNN.BatchNormalization_updateOutput(handle(input), handle(self.output:resizeAs(input)), handle(self.weight),
      handle(self.bias), mean, variance, batchMean, batchStd, true, self.momentum, self.eps)
   return self.output
end

function passes:backward(input, gradOutput, scale)
   return backward(self, input, gradOutput, scale, self.gradInput, self.gradWeight, self.gradBias)
end

function passes:updateGradInput(input, gradOutput)
   return backward(self, input, gradOutput, 1, self.gradInput)
end

function passes:accGradParameters(input, gradOutput, scale)
   backward(self, input, gradOutput, scale, nil, self.gradWeight, self.gradBias)
end

for _, name in ipairs{'BatchNormalization', 'SpatialBatchNormalization', 'VolumetricBatchNormalization'} do
   local class, parent = classes.define(name, {})
   class.__version = 2
   classes.ignore(class, 'createIODescriptors', 'clearDesc')
   for method, alone in pairs(passes) do
      class[method] = function(self, input, ...)
         return (measuresAlone(self, input) and alone or parent[method])(self, input, ...)
      end
   end

   -- An early cudnn kept the variance under the name running_std, which meant something else to nn.
   function class:read(file)
      for field, value in pairs(file:readObject()) do
         self[field == 'running_std' and 'running_var' or field] = value
      end
      self._type = self._type or torch.type(self.running_mean)
   end
end
