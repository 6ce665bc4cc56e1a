-- The passes of Add and CAdd, and of Mul and CMul, whose parameter is repeated over the input.

local broadcast = require 'clcore.nn.methods.broadcast'

local Add, Mul = {updateGradInput = broadcast.passGradient}, {}

function Add:updateOutput(input)
   return self.output:add(input, broadcast.over(self.bias, input))
end

function Add:accGradParameters(_, gradOutput, scale)
   broadcast.accumulate(self.gradBias, scale, gradOutput)
end

function Mul:updateOutput(input)
   return self.output:cmul(input, broadcast.over(self.weight, input))
end

function Mul:updateGradInput(_, gradOutput)
   return self.gradInput and self.gradInput:cmul(gradOutput, broadcast.over(self.weight, gradOutput))
end

function Mul:accGradParameters(input, gradOutput, scale)
   broadcast.accumulateProduct(self, self.gradWeight, scale, input, gradOutput)
end

return {Add = Add, Mul = Mul}
