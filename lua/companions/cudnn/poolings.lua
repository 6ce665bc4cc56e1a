-- The poolings. Unlike nn's, an average pooling steps by its window unless it is told otherwise.

local classes = require 'companions.cudnn.classes'
local elements = require 'clcore.elements'
local geometry = require 'clcore.nn.geometry'
local hostPath = require 'clnn.hostPath'
local THNN = require 'clnn.thnn'
local windows = require 'companions.cudnn.windows'
local wrap = require 'clcore.nn.wrap'

local function define(name)
   local class, parent = classes.define(name)
   classes.ignore(class, 'resetPoolDescriptors', 'createIODescriptors', 'clearDesc')
   return class, parent
end

-- The sizes of cudnn's output, and the index of the part of it that nn computes.
local function outputLayout(self, input)
   local sizes, part, axes = input:size(), {}, windows.axes(self)
   for dim = 1, input:dim() do
      local axis = axes[dim - input:dim() + #axes]
      local inNn = sizes[dim]
      if axis then sizes[dim], inNn = windows.counts(self, axis, sizes[dim]) end
      part[dim] = {1, inNn}
   end
   return sizes, part
end

-- Adds the empty windows that nn's passes drop. Each gives `value`, and passes no gradient on.
local function keepEmptyWindows(class, value)
   local initialize = class.__init
   function class:__init(...)
      initialize(self, ...)
      self.iSize = torch.LongStorage(#windows.axes(self) + 2):fill(0)
   end

   wrap.methods(class, {
      updateOutput = function(pass, self, input)
         if not windows.mayExceedNn(self) then return pass(self, input) end
         local pooled = pass(self, input):clone()
         local sizes, part = outputLayout(self, input)
         self.output:resize(sizes):fill(value)[part]:copy(pooled)
         return self.output
      end,
      updateGradInput = function(pass, self, input, gradOutput)
         if not windows.mayExceedNn(self) then return pass(self, input, gradOutput) end
         local _, part = outputLayout(self, input)
         return pass(self, input, gradOutput[part]:contiguous())
      end,
   })
end

for _, name in ipairs{'SpatialMaxPooling', 'VolumetricMaxPooling'} do
   local class = define(name)
   keepEmptyWindows(class, windows.EMPTY_MAXIMUM)
   classes.allow(class, {mode = 'CUDNN_POOLING_MAX CUDNN_POOLING_MAX_DETERMINISTIC'})
end

local EXCLUDING = 'CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING'
local AVERAGES = {mode = 'CUDNN_POOLING_AVERAGE CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING ' .. EXCLUDING}

-- Either field can leave the padding out of the count.
local function resolveFields(self)
   if self.mode == EXCLUDING then self.count_include_pad, self.mode = false, nil end
end

local Spatial, spatialParent = define 'SpatialAveragePooling'
Spatial.resolveFields = resolveFields

function Spatial:__init(kW, kH, dW, dH, padW, padH)
   spatialParent.__init(self, kW, kH, dW or kW, dH or kH, padW, padH)
end

function Spatial:updateOutput(input)
   self:resolveFields()
   return spatialParent.updateOutput(self, input)
end

keepEmptyWindows(Spatial, 0)
classes.allow(Spatial, AVERAGES)

-- nn's has neither padding nor a ceil mode.
local Volumetric, volumetricParent = define 'VolumetricAveragePooling'
Volumetric.resolveFields = resolveFields
Volumetric.ceil, Volumetric.floor = nn.SpatialMaxPooling.ceil, nn.SpatialMaxPooling.floor

function Volumetric:__init(kT, kW, kH, dT, dW, dH, padT, padW, padH)
   volumetricParent.__init(self, kT, kW, kH, dT or kT, dW or kW, dH or kH)
   self.padT, self.padW, self.padH, self.ceil_mode = padT or 0, padW or 0, padH or 0, false
end

local window = geometry.fields 'kT kW kH dT dW dH padT padW padH ceil_mode count_include_pad'

local function isPlain(self)
   return self.padT + self.padW + self.padH == 0 and not self.ceil_mode
end

-- Torch7's operation for its host tensors has no padding, so there ours runs on copies.
local function run(self, operation, result, ...)
   local tensors, target = {...}, result
   local needsCopies = not (torch._standalone or elements.isOnDevice(result))
   if needsCopies then
      target = hostPath.Tensor()
      for i, tensor in ipairs(tensors) do tensors[i] = hostPath.copyOf(tensor) end
   end
   local pool = THNN[operation]
   if tensors[2] then pool(tensors[1], tensors[2], target, window(self)) else pool(tensors[1], target, window(self)) end
   return needsCopies and hostPath.copyBack(result, target) or result
end

function Volumetric:updateOutput(input)
   self:resolveFields()
   if isPlain(self) then return volumetricParent.updateOutput(self, input) end
   return run(self, 'VolumetricAveragePooling_updateOutput', self.output, input)
end

function Volumetric:updateGradInput(input, gradOutput)
   if isPlain(self) then return volumetricParent.updateGradInput(self, input, gradOutput) end
   return run(self, 'VolumetricAveragePooling_updateGradInput', self.gradInput, input, gradOutput)
end

keepEmptyWindows(Volumetric, 0)
classes.allow(Volumetric, AVERAGES)
