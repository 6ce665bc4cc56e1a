-- nn.LayerNormalization is a Sequential of small modules, each of which would take a whole batch through memory. The
-- first finds the means. On a GPU one kernel does the forward pass of all the others, and gives each its `output`.
-- Another does their `backward`, and leaves their `gradInput` empty: storing those would take twice as long.
--
-- The modules run one by one if the program has changed any of them, or if the kernels do not serve the tensors.

local common = require 'clcore.nn.common'
local internal = require('cltorch_native').internal
local records = require 'clnn.records'
local standInFor = require('clnn.replay.functions').standInFor
local wrap = require 'clcore.nn.wrap'

local Floats = torch.getmetatable 'torch.ClTensor'

local PASSES = {'updateOutput', 'updateGradInput', 'accGradParameters', 'backward'}
-- It stands for the weight's and the bias's modules in a layer that has none.
local ABSENT = {}

-- Whether a module is of exactly this class, and has its stock passes.
local function isStock(module, className)
   local record = records.of(torch.getmetatable(className))
   if getmetatable(module) ~= record.class or not record.methods then return false end
   for _, name in ipairs(PASSES) do
      if standInFor(module[name]) ~= record.methods[name] then return false end
   end
   return true
end

local function areFloats(first, ...)
   return getmetatable(first) == Floats and (select('#', ...) == 0 or areFloats(...))
end

-- The layer's six modules, if they are as its constructor made them and the kernel serves `input`.
local function modulesOf(layer, input)
   if not (areFloats(input) and internal.layerNormServes(input)) then return end
   local branches, difference, normalize, constant, gain, shift = unpack(layer.modules)
   local isAffine = #layer.modules == 6 and isStock(gain, 'nn.CMul') and isStock(shift, 'nn.Add') and not shift.scalar
      and areFloats(gain.weight, gain.output, shift.bias, shift.output)
   local isAsMade = (isAffine or #layer.modules == 4) and isStock(difference, 'nn.CSubTable')
      and isStock(normalize, 'nn.Normalize') and normalize.p == 2
      and isStock(constant, 'nn.MulConstant') and not constant.inplace
      and areFloats(difference.output, normalize.output, constant.output)
   if isAsMade then return branches, difference, normalize, constant, gain or ABSENT, shift or ABSENT end
end

local function isPair(value)
   return type(value) == 'table' and areFloats(value[1], value[2]) and #value == 2
end

-- Gives the output, or nothing if the modules must run.
local function forward(layer, input)
   local branches, difference, normalize, constant, gain, shift = modulesOf(layer, input)
   local pair = branches and layer:rethrowErrors(branches, 1, 'updateOutput', input)
   local hasRun = isPair(pair) and internal.layerNormForward(pair[1], gain.weight, shift.bias, constant.constant_scalar,
      pair[2], normalize.eps, difference.output, common.buffer(normalize, 'norm', Floats), normalize.output,
      constant.output, gain.output, shift.output)
   if not hasRun then return end
   normalize._converted, layer.output = nil, shift.output or constant.output
   return layer.output
end

-- The two modules that find the means, if the layer's first module is as its constructor made it.
local function meanAndReplicate(branches)
   if not (isStock(branches, 'nn.ConcatTable') and #branches.modules == 2) then return end
   local identity, means = unpack(branches.modules)
   if not (isStock(identity, 'nn.Identity') and isStock(means, 'nn.Sequential') and #means.modules == 2) then return end
   local mean, replicate = unpack(means.modules)
   local isOverFeatures = isStock(mean, 'nn.Mean') and mean.dimension == 1 and mean.nInputDims == 1 and mean.sizeAverage
   if isOverFeatures and isStock(replicate, 'nn.Replicate') then return mean, replicate end
end

-- Leaves no module inside a container with the gradient of an earlier pass. The two tensors given are from this one.
local function emptyGradients(container, kept, alsoKept)
   for _, module in ipairs(container.modules or {}) do
      local gradient = module.gradInput
      if type(gradient) == 'table' then
         common.truncate(gradient, 0)
      elseif gradient and gradient ~= kept and gradient ~= alsoKept and gradient:dim() > 0 then
         module.gradInput = gradient.new()
      end
      emptyGradients(module, kept, alsoKept)
   end
end

-- Gives the input's gradient, or nothing if the modules must run.
local function backward(layer, input, gradOutput, scale)
   local branches, difference, normalize, constant, gain, shift = modulesOf(layer, input)
   local mean, replicate = meanAndReplicate(branches)
   local isReady = mean and not normalize._converted
      and areFloats(gradOutput, normalize.norm, branches.gradInput, replicate.output, replicate.gradInput)
      and gradOutput:isSameSizeAs(input) and (gain == ABSENT or areFloats(gain.gradWeight, shift.gradBias))
   local hasRun = isReady and internal.layerNormBackward(gradOutput, gain.weight, shift.bias, constant.constant_scalar,
      difference.output, normalize.norm, branches.gradInput, scale, gain.gradWeight, shift.gradBias)
   if not hasRun then return end

   -- So far this is the gradient by the input less the means. The means pass on what they get in equal shares.
   local gradient = branches.gradInput
   local sums = replicate:updateGradInput(mean.output, gradient:viewAs(replicate.output)):neg()
   layer.gradInput = gradient:add(1 / input:size(2), sums:view(-1, 1):expandAs(gradient))
   emptyGradients(layer, gradient, sums)
   return gradient
end

local wrappers = {}

function wrappers.updateOutput(oneByOne, self, input)
   return forward(self, input) or oneByOne(self, input)
end

function wrappers.backward(oneByOne, self, input, gradOutput, scale)
   return backward(self, input, gradOutput, scale or 1) or oneByOne(self, input, gradOutput, scale)
end

-- These read the modules' gradients, and so first work out those that `backward` has left empty.
local function afterGradients(method, self, input, gradOutput, scale)
   local shift = self.modules[6]
   local isEmpty = shift and areFloats(shift.gradInput) and shift.gradInput:dim() == 0
   if isEmpty then self:updateGradInput(input, gradOutput) end
   return method(self, input, gradOutput, scale)
end
wrappers.accGradParameters, wrappers.accUpdateGradParameters = afterGradients, afterGradients

-- The nn of 2016 has no such class.
local class = torch.getmetatable 'nn.LayerNormalization'
if class then wrap.methods(class, wrappers) end
