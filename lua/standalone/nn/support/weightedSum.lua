-- Writes a criterion that is the weighted sum of others. `share(self, i, input, target)` returns criterion i's part
-- of each, and is also used to find its part of the gradient.
return function(class, share)
   function class:updateOutput(input, target)
      self.output = 0
      for i, criterion in ipairs(self.criterions) do
         self.output = self.output + self.weights[i] * criterion:updateOutput(share(self, i, input, target))
      end
      return self.output
   end
   function class:updateGradInput(input, target)
      self.gradInput = nn.utils.recursiveFill(nn.utils.recursiveResizeAs(self.gradInput, input), 0)
      for i, criterion in ipairs(self.criterions) do
         local gradient = criterion:updateGradInput(share(self, i, input, target))
         nn.utils.recursiveAdd((share(self, i, self.gradInput, target)), self.weights[i], gradient)
      end
      return self.gradInput
   end
end
