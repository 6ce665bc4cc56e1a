-- A Concat whose children may differ in their other dimensions: smaller outputs are centred among zeros.

local branches = require 'nn.support.branches'

local DepthConcat = torch.class('nn.DepthConcat', 'nn.Concat')

local function window(self, i, joined)
   local part, own = branches.part(self, i, joined, self.dimension), self.modules[i].output
   for dim = 1, own:dim() do
      part = part:narrow(dim, math.floor((part:size(dim) - own:size(dim)) / 2) + 1, own:size(dim))
   end
   return part
end

function DepthConcat:updateOutput(input)
   local outputs = branches.outputs(self, function() return input end)
   local size = outputs[1]:size()
   for i = 2, #outputs do
      for dim = 1, size:size() do
         local own = outputs[i]:size(dim)
         size[dim] = dim == self.dimension and size[dim] + own or math.max(size[dim], own)
      end
   end
   self.output:resize(size):zero()
   for i, output in ipairs(outputs) do window(self, i, self.output):copy(output) end
   return self.output
end

branches.define(DepthConcat, function(self, i, input, gradOutput)
   return input, window(self, i, gradOutput)
end, branches.sum)
