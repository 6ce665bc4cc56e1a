-- The convolutions. Without groups, they are nn's.

local classes = require 'companions.cudnn.classes'
local elements = require 'clcore.elements'
local groupByGroup = require 'companions.cudnn.groupByGroup'

local TUNING = {'fastest', 'setMode', 'resetMode', 'resetWeightDescriptors', 'createIODescriptors', 'clearDesc'}

-- For each class, the arguments that follow the tensors in its grouped operation.
local SETTINGS = {}

function SETTINGS.SpatialConvolution(m, ...)
   return m.kW, m.kH, m.dW, m.dH, m.padW, m.padH, 1, 1, m.groups, ...
end

function SETTINGS.SpatialDilatedConvolution(m, ...)
   return m.kW, m.kH, m.dW, m.dH, m.padW, m.padH, m.dilationW, m.dilationH, m.groups, ...
end

function SETTINGS.SpatialFullConvolution(m, ...)
   return m.kW, m.kH, m.dW, m.dH, m.padW, m.padH, m.adjW, m.adjH, m.groups, ...
end

function SETTINGS.VolumetricConvolution(m, ...)
   return m.kT, m.kW, m.kH, m.dT, m.dW, m.dH, m.padT, m.padW, m.padH, 1, 1, 1, m.groups, ...
end

function SETTINGS.VolumetricDilatedConvolution(m, ...)
   return m.kT, m.kW, m.kH, m.dT, m.dW, m.dH, m.padT, m.padW, m.padH, m.dilationT, m.dilationW, m.dilationH,
      m.groups, ...
end

function SETTINGS.VolumetricFullConvolution(m, ...)
   return m.kT, m.kW, m.kH, m.dT, m.dW, m.dH, m.padT, m.padW, m.padH, m.adjT, m.adjW, m.adjH, m.groups, ...
end

local function groupedPasses(name)
   local operation = name:gsub('Dilated', ''):gsub('Convolution', 'GroupedConvolution')
   local settings, passes = SETTINGS[name], {}
   local forward, backward = operation .. '_updateOutput', operation .. '_updateGradInput'
   local accumulate = operation .. '_accGradParameters'

   function passes:updateOutput(input)
      input.THNN[forward](input, self.output, self.weight, self.bias, settings(self))
      return self.output
   end

   function passes:updateGradInput(input, gradOutput)
      if not self.gradInput then return end
      input.THNN[backward](input, gradOutput, self.gradInput, self.weight, settings(self))
      return self.gradInput
   end

   function passes:accGradParameters(input, gradOutput, scale)
      input.THNN[accumulate](input, gradOutput, self.gradWeight, self.gradBias, settings(self, scale or 1))
   end
   return passes
end

-- `rank` is the number of dimensions after the channels.
local function addGroups(class, parent, name, rank)
   for method, grouped in pairs(groupedPasses(name)) do
      class[method] = function(self, input, gradOutput, scale)
         if self.groups == 1 then return parent[method](self, input, gradOutput, scale) end
         if not torch.isTensor(input) then
            error(('%s: with groups, the input must be a tensor, not a %s'):format(torch.type(self), type(input)), 0)
         end
         if torch._standalone or elements.isOnDevice(input) then return grouped(self, input, gradOutput, scale) end
         return groupByGroup(self, parent, method, rank, input, gradOutput, scale)
      end
   end
end

-- The groups follow the `count` arguments that nn's class takes.
local function define(name, rank, count, defaults)
   if not nn[name] then return end -- the nn of 2016 has no dilated convolutions
   defaults.groups = 1
   local class, parent = classes.define(name, defaults)
   local isTransposed = name:find 'Full'
   classes.ignore(class, unpack(TUNING))
   addGroups(class, parent, name, rank)

   function class:__init(inputs, outputs, ...)
      local settings, groups = {...}, select(count - 1, ...) or 1
      if inputs % groups ~= 0 or outputs % groups ~= 0 then
         error(('cudnn.%s: %d groups do not divide %d and %d channels'):format(name, groups, inputs, outputs), 0)
      end
      -- The paddings follow the sizes and the strides. Where nn would repeat one, cudnn has none.
      for position = 2 * rank + 1, 3 * rank do settings[position] = settings[position] or 0 end
      -- The second dimension of the weight spans one group: of the outputs if it is transposed, else of the inputs.
      if isTransposed then
         parent.__init(self, inputs, outputs / groups, unpack(settings, 1, count - 2))
      else
         parent.__init(self, inputs / groups, outputs, unpack(settings, 1, count - 2))
      end
      self.nInputPlane, self.nOutputPlane, self.groups = inputs, outputs, groups
      if isTransposed and groups > 1 then
         self.bias, self.gradBias = self.bias:repeatTensor(groups), self.gradBias:repeatTensor(groups)
      end
   end
end

define('SpatialConvolution', 2, 8, {padW = 0, padH = 0})
define('SpatialDilatedConvolution', 2, 10, {})
define('SpatialFullConvolution', 2, 10, {adjW = 0, adjH = 0})
define('VolumetricConvolution', 3, 11, {})
define('VolumetricDilatedConvolution', 3, 14, {})
define('VolumetricFullConvolution', 3, 14, {adjT = 0, adjW = 0, adjH = 0})

-- cudnn's has padding, and names its window kH and dH.
local Temporal, parent = classes.define('TemporalConvolution', {padH = 0})
classes.ignore(Temporal, unpack(TUNING))

function Temporal:__init(inputs, outputs, width, stride, padding)
   parent.__init(self, inputs, outputs, width, stride)
   self.kH, self.dH, self.padH = self.kW, self.dW, padding or 0
end

-- One that was converted from nn has only nn's names.
local function adoptWindow(self)
   self.kW, self.dW = self.kH or self.kW, self.dH or self.dW
end

function Temporal:read(file, version)
   parent.read(self, file, version)
   adoptWindow(self)
end

local function unpadded(self, frames)
   local dim = frames:dim() - 1
   return frames:narrow(dim, self.padH + 1, frames:size(dim) - 2 * self.padH)
end

local function padded(self, input)
   adoptWindow(self)
   if self.padH == 0 then return input end
   local sizes = input:size()
   sizes[#sizes - 1] = sizes[#sizes - 1] + 2 * self.padH
   local frames = input.new(sizes):zero()
   unpadded(self, frames):copy(input)
   return frames
end

function Temporal:updateOutput(input)
   return parent.updateOutput(self, padded(self, input))
end

function Temporal:updateGradInput(input, gradOutput)
   parent.updateGradInput(self, padded(self, input), gradOutput)
   if self.gradInput and tonumber(self.padH) > 0 then self.gradInput = unpadded(self, self.gradInput):clone() end
   return self.gradInput
end

function Temporal:accGradParameters(input, gradOutput, scale)
   parent.accGradParameters(self, padded(self, input), gradOutput, scale)
end
