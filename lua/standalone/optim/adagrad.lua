-- Adagrad. config: learningRate (1e-3), learningRateDecay, weightDecay.

local firstOrder = require 'optim.firstOrder'

return firstOrder.method(function(x, gradient, config, state)
   local squares = firstOrder.buffer(state, 'paramVariance', gradient):addcmul(gradient, gradient)
   local scale = firstOrder.buffer(state, 'paramStd', gradient):sqrt(squares):add(1e-10)
   x:addcdiv(-firstOrder.decayedRate(config, state, 'evalCounter'), gradient, scale)
end)
