-- Writes a criterion over labels of 1 and -1, given as a tensor or as one number for all.
-- `parts` has three functions:
--   count(input)                              the number of samples, by which sizeAverage divides
--   losses(self, input, labels)               a tensor of the losses to sum
--   gradients(self, input, labels, factor)    fills self.gradInput with their gradient times `factor`
local common = require 'clcore.nn.common'

return function(class, parts)
   local function prepare(self, input, target)
      local like, samples = torch.isTensor(input) and input or input[1], parts.count(input)
      local factor = self.sizeAverage and 1 / samples or 1
      if torch.type(target) == torch.type(like) then return target, factor end
      if torch.isTensor(target) then return like.new(target:size()):copy(target), factor end
      if not tonumber(target) then common.fail(self, 'expected labels of 1 and -1, got %s', torch.type(target)) end
      return like.new(samples):fill(target), factor
   end

   function class:updateOutput(input, target)
      local labels, factor = prepare(self, input, target)
      self.output = parts.losses(self, input, labels):sum() * factor
      return self.output
   end

   function class:updateGradInput(input, target)
      parts.gradients(self, input, prepare(self, input, target))
      return self.gradInput
   end
end
