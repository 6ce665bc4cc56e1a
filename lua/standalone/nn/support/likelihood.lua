-- Defines a negative log likelihood, by the THNN operation of its name.
local kernel = require 'nn.support.kernel'

-- The loss and the total weight share a storage, so that one read fetches both. Halves cannot count far.
local function totalWeight(criterion)
   local total, class = criterion.total_weight_tensor, getmetatable(criterion.gradInput)
   if class.__typename == 'torch.ClHalfTensor' then class = torch.getmetatable 'torch.ClTensor' end
   if total:storageOffset() ~= 2 or total:dim() == 0 or getmetatable(total) ~= class then
      local pair = class.new(2):fill(1)
      criterion.output_tensor, criterion.total_weight_tensor = pair:narrow(1, 1, 1), pair:narrow(1, 2, 1)
   end
   return criterion.total_weight_tensor
end

return function(name)
   local class = torch.class('nn.' .. name, 'nn.Criterion')
   kernel.criterion(class, name, function(self)
      return self.sizeAverage, self.weights, self.total_weight_tensor, self.ignoreIndex
   end, kernel.classTarget)

   function class:__init(weights, sizeAverage)
      kernel.takeSizeAverage(self, sizeAverage)
      assert(not weights or weights:dim() == 1, torch.type(self) .. ': the weights must be a vector')
      self.weights, self.output_tensor, self.total_weight_tensor = weights, torch.Tensor{0}, torch.Tensor{1}
      -- Unused here, but Torch7 expects it in a checkpoint.
      self.target = torch.LongTensor{0}
   end

   local loss = class.updateOutput
   function class:updateOutput(input, target)
      local total = totalWeight(self)
      return loss(self, input, target), total[1]
   end

   return class
end
