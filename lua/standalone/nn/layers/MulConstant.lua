-- Multiplies by a fixed number.

local MulConstant, parent = torch.class('nn.MulConstant', 'nn.Module')

function MulConstant:__init(constant, inplace)
   parent.__init(self)
   assert(type(constant) == 'number', 'nn.MulConstant needs a number')
   assert(constant ~= 0 or not inplace, 'nn.MulConstant cannot undo a multiplication by 0 in place')
   self.constant_scalar, self.inplace = constant, inplace or false
end

function MulConstant:updateOutput(input)
   if self.inplace then return self.output:set(input:mul(self.constant_scalar)) end
   return self.output:mul(input, self.constant_scalar)
end

function MulConstant:updateGradInput(input, gradOutput)
   if not self.gradInput then return end
   if not self.inplace then return self.gradInput:mul(gradOutput, self.constant_scalar) end
   -- The module before needs its output back.
   input:div(self.constant_scalar)
   return self.gradInput:set(gradOutput:mul(self.constant_scalar))
end
