-- The convolutions. One with groups runs nn's once for each group, on that group's channels and weights.

local classes = require 'companions.cudnn.classes'

local TUNING = {'fastest', 'setMode', 'resetMode', 'resetWeightDescriptors', 'createIODescriptors', 'clearDesc'}
local SHARED = {'weight', 'bias', 'gradWeight', 'gradBias'}

local function share(tensor, dim, group, groups)
   local size = tensor:size(dim) / groups
   return tensor:narrow(dim, (group - 1) * size + 1, size)
end

-- `rank` is the number of dimensions after the channels.
local function addGroups(class, parent, rank)
   local workspaceOf = classes.workspace(class)

   -- An nn module for one group. Its parameters are looked up anew, as getParameters may have moved them.
   local function partOf(self, group)
      local parts = workspaceOf(self)
      if not parts[group] then
         local new = self.weight.new
         parts[group] = setmetatable({output = new(), gradInput = new(), finput = new(), fgradInput = new()}, parent)
      end
      local part = parts[group]
      for field, value in pairs(self) do
         if type(value) == 'number' then part[field] = value end
      end
      part.nInputPlane, part.nOutputPlane = self.nInputPlane / self.groups, self.nOutputPlane / self.groups
      for _, field in ipairs(SHARED) do part[field] = self[field] and share(self[field], 1, group, self.groups) end
      return part
   end

   for method, field in pairs{updateOutput = 'output', updateGradInput = 'gradInput', accGradParameters = false} do
      class[method] = function(self, input, gradOutput, scale)
         if self.groups == 1 then return parent[method](self, input, gradOutput, scale) end
         if field and not self[field] then return end
         local dim = input:dim() - rank
         if dim < 1 or input:size(dim) ~= self.nInputPlane then
            local problem, sizes = '%s: expected %d channels, not an input of size %s', input:size():totable()
            error(problem:format(torch.type(self), self.nInputPlane, table.concat(sizes, 'x')), 0)
         end
         for group = 1, self.groups do
            local gradient = gradOutput and share(gradOutput, dim, group, self.groups):contiguous()
            local channels = share(input, dim, group, self.groups):contiguous()
            local result = parent[method](partOf(self, group), channels, gradient, scale)
            if field then
               local sizes = result:size()
               sizes[dim] = sizes[dim] * self.groups
               share(self[field]:resize(sizes), dim, group, self.groups):copy(result)
            end
         end
         return field and self[field] or nil
      end
   end
end

-- The groups follow the `count` arguments that nn's class takes.
local function define(name, rank, count, defaults)
   if not nn[name] then return end -- the nn of 2016 has no dilated convolutions
   defaults.groups = 1
   local class, parent = classes.define(name, defaults)
   classes.ignore(class, unpack(TUNING))
   addGroups(class, parent, rank)

   function class:__init(inputs, outputs, ...)
      local groups = select(count - 1, ...) or 1
      if inputs % groups ~= 0 or outputs % groups ~= 0 then
         error(('cudnn.%s: %d groups do not divide %d and %d channels'):format(name, groups, inputs, outputs), 0)
      end
      -- The second dimension of the weight spans one group: of the outputs if it is transposed, else of the inputs.
      local isTransposed = name:find 'Full'
      parent.__init(self, isTransposed and inputs or inputs / groups, isTransposed and outputs / groups or outputs,
         unpack({...}, 1, count - 2))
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

function Temporal:read(file, version)
   parent.read(self, file, version)
   self.kW, self.dW = self.kH or self.kW, self.dH or self.dW
end

local function unpadded(self, frames)
   local dim = frames:dim() - 1
   return frames:narrow(dim, self.padH + 1, frames:size(dim) - 2 * self.padH)
end

local function padded(self, input)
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
   if self.gradInput and self.padH > 0 then self.gradInput = unpadded(self, self.gradInput):clone() end
   return self.gradInput
end

function Temporal:accGradParameters(input, gradOutput, scale)
   parent.accGradParameters(self, padded(self, input), gradOutput, scale)
end
