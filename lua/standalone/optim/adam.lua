-- Adam. config: learningRate (1e-3), learningRateDecay, beta1 (0.9), beta2 (0.999), epsilon (1e-8), weightDecay.

local firstOrder = require 'optim.firstOrder'
local buffer = firstOrder.buffer

return firstOrder.method(function(x, gradient, config, state)
   local beta1, beta2 = config.beta1 or 0.9, config.beta2 or 0.999
   local rate = firstOrder.decayedRate(config, state, 't')
   local mean = buffer(state, 'm', gradient):mul(beta1):add(1 - beta1, gradient)
   local squares = buffer(state, 'v', gradient):mul(beta2):addcmul(1 - beta2, gradient, gradient)
   local scale = buffer(state, 'denom', gradient):sqrt(squares):add(config.epsilon or 1e-8)
   x:addcdiv(-rate * math.sqrt(1 - beta2 ^ state.t) / (1 - beta1 ^ state.t), mean, scale)
end)
