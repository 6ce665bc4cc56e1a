-- Writes the methods of a module whose output is a copy of `part(module, input)`, a view of the input.
return function(class, part)
   function class:updateOutput(input)
      local view = part(self, input)
      return self.output:resize(view:size()):copy(view)
   end
   function class:updateGradInput(input, gradOutput)
      part(self, self.gradInput:resize(input:size()):zero()):copy(gradOutput)
      return self.gradInput
   end
end
