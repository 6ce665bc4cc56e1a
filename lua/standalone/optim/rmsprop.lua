-- RMSProp. config: learningRate (1e-2), alpha (0.99), epsilon (1e-8), initialMean, weightDecay.

local firstOrder = require 'optim.firstOrder'

return firstOrder.method(function(x, gradient, config, state)
   local alpha = config.alpha or 0.99
   local squares = firstOrder.buffer(state, 'm', gradient, config.initialMean)
   squares:mul(alpha):addcmul(1 - alpha, gradient, gradient)
   local scale = firstOrder.buffer(state, 'tmp', gradient):sqrt(squares):add(config.epsilon or 1e-8)
   x:addcdiv(-(config.learningRate or 1e-2), gradient, scale)
end)
