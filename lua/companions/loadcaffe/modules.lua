-- The operations of Caffe's that nn has no module for, as their sizes are known only from their input.

local whenLoaded = require 'cltorch.whenLoaded'

local modules = {}

--- The part of one tensor that has a second one's sizes. `offsets` are for the last dimensions, from zero.
local Crop, Module = torch.class('loadcaffe.Crop', 'nn.Module', modules)

function Crop:__init(offsets)
   Module.__init(self)
   self.offsets = offsets
end

function Crop:window(tensor, reference)
   for i, offset in ipairs(self.offsets) do
      local dim = tensor:dim() - #self.offsets + i
      tensor = tensor:narrow(dim, offset + 1, reference:size(dim))
   end
   return tensor
end

function Crop:updateOutput(input)
   local window = self:window(input[1], input[2])
   return self.output:resizeAs(window):copy(window)
end

local function gradientsLike(module, input)
   if type(module.gradInput) ~= 'table' or #module.gradInput ~= 2 then
      module.gradInput = {input[1].new(), input[2].new()}
   end
   return module.gradInput[1]:resizeAs(input[1]), module.gradInput[2]:resizeAs(input[2])
end

function Crop:updateGradInput(input, gradOutput)
   local gradient, gradReference = gradientsLike(self, input)
   self:window(gradient:zero(), input[2]):copy(gradOutput)
   gradReference:zero()
   return self.gradInput
end

--- Multiplies one tensor by a second, which has a factor for each index of its leading dimensions.
local Scale = torch.class('loadcaffe.Scale', 'nn.Module', modules)

local function rows(tensor, factors)
   return tensor:contiguous():view(factors:nElement(), -1)
end

local function scale(result, tensor, factors)
   local matrix = rows(tensor, factors)
   rows(result, factors):cmul(matrix, rows(factors, factors):expandAs(matrix))
   return result
end

function Scale:updateOutput(input)
   return scale(self.output:resizeAs(input[1]), input[1], input[2])
end

function Scale:updateGradInput(input, gradOutput)
   local gradient, gradFactors = gradientsLike(self, input)
   gradFactors:copy(rows(gradient:cmul(input[1], gradOutput), input[2]):sum(2))
   scale(gradient, gradOutput, input[2])
   return self.gradInput
end

--- Cuts a tensor into equal parts along a dimension, which counts from the end if it is negative.
local Chunks = torch.class('loadcaffe.Chunks', 'nn.Module', modules)

function Chunks:__init(dim, count)
   Module.__init(self)
   self.dim, self.count = dim, count
end

function Chunks:dimOf(input)
   return self.dim > 0 and self.dim or input:dim() + self.dim + 1
end

function Chunks:updateOutput(input)
   self.output = input:chunk(self.count, self:dimOf(input))
   return self.output
end

function Chunks:updateGradInput(input, gradOutput)
   return self.gradInput:cat(gradOutput, self:dimOf(input))
end

--- A view of a batch in which a size of 0 stays as it was, and one of -1 takes what is left.
local Reshape = torch.class('loadcaffe.Reshape', 'nn.Module', modules)

function Reshape:__init(sizes)
   Module.__init(self)
   self.sizes = sizes
end

function Reshape:updateOutput(input)
   local sizes = {}
   for dim, size in ipairs(self.sizes) do sizes[dim] = size == 0 and input:size(dim) or size end
   self.output = input:contiguous():view(unpack(sizes))
   return self.output
end

function Reshape:updateGradInput(input, gradOutput)
   self.gradInput = gradOutput:contiguous():view(input:size())
   return self.gradInput
end

--- A view of one tensor with the sizes of a second.
local ReshapeLike = torch.class('loadcaffe.ReshapeLike', 'nn.Module', modules)

function ReshapeLike:updateOutput(input)
   self.output = input[1]:contiguous():view(input[2]:size())
   return self.output
end

function ReshapeLike:updateGradInput(input, gradOutput)
   local gradient, gradReference = gradientsLike(self, input)
   gradient:copy(gradOutput)
   gradReference:zero()
   return self.gradInput
end

whenLoaded('clnn', function()
   require('clnn.records').add('loadcaffe', {
      Crop = {replay = 'offsets', helpers = 'window'},
      Scale = {replay = ''},
      Chunks = {replay = 'dim count', helpers = 'dimOf'},
      Reshape = {replay = 'sizes'},
      ReshapeLike = {replay = ''},
   })
end)

--- Lets a module that works on each channel of a batch of pictures take batches of another rank, or of any for nil.
function modules.forRank(rank, module)
   if rank == 4 then return module end
   local asPictures = nn.Sequential():add(modules.Reshape{0, 0, -1, 1}):add(module)
   return nn.Sequential():add(nn.ConcatTable():add(asPictures):add(nn.Identity())):add(modules.ReshapeLike())
end

return modules
