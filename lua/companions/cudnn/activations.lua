-- The activations and the softmaxes.

local classes = require 'companions.cudnn.classes'

classes.define('ReLU', {threshold = 0, val = 0, inplace = false})
-- These two take `inplace`, and leave their input alone all the same.
classes.define('Tanh', {})
classes.define('Sigmoid', {})

local ClippedReLU, HardTanh = classes.define('ClippedReLU', {min_val = 0}, 'HardTanh')

function ClippedReLU:__init(ceiling, inplace)
   if type(ceiling) ~= 'number' then error('cudnn.ClippedReLU: needs a ceiling', 0) end
   HardTanh.__init(self, 0, ceiling, inplace)
   self.ceiling = ceiling
end

function ClippedReLU:updateOutput(input)
   self.max_val = self.ceiling
   return HardTanh.updateOutput(self, input)
end

-- `fold` gives a tensor the shape in which nn's softmax goes over the right elements.
local function defineSoftMax(name, parentName, fold)
   local class, parent = classes.define(name, {}, name ~= parentName and parentName or nil)

   function class:updateOutput(input)
      return parent.updateOutput(self, fold(input)):resize(input:size())
   end

   function class:updateGradInput(input, gradOutput)
      local folded = fold(input)
      self.output:resize(folded:size())
      parent.updateGradInput(self, folded, fold(gradOutput))
      self.output:resize(input:size())
      return self.gradInput:resize(input:size())
   end
end

local function overSample(tensor)
   return tensor:contiguous():view(tensor:dim() % 2 == 0 and tensor:size(1) or 1, -1)
end

local function overChannels(tensor)
   return tensor:contiguous()
end

local function overChannelsOfVolume(tensor)
   local dim = tensor:dim() - 3
   return tensor:contiguous():view(dim == 2 and tensor:size(1) or 1, tensor:size(dim), -1, 1)
end

for _, kind in ipairs{'SoftMax', 'LogSoftMax'} do
   defineSoftMax(kind, kind, overSample)
   defineSoftMax('Spatial' .. kind, 'Spatial' .. kind, overChannels)
   defineSoftMax('Volumetric' .. kind, 'Spatial' .. kind, overChannelsOfVolume)
end
