-- Adamax. config: learningRate (2e-3), beta1 (0.9), beta2 (0.999), epsilon (1e-38), weightDecay.

local firstOrder = require 'optim.firstOrder'
local buffer = firstOrder.buffer

return firstOrder.method(function(x, gradient, config, state)
   local beta1, beta2 = config.beta1 or 0.9, config.beta2 or 0.999
   state.t = (state.t or 0) + 1
   local mean = buffer(state, 'm', gradient):mul(beta1):add(1 - beta1, gradient)
   local magnitude = buffer(state, 'magnitude', gradient):abs(gradient):add(config.epsilon or 1e-38)
   local peak = buffer(state, 'u', gradient):mul(beta2):cmax(magnitude)
   x:addcdiv(-(config.learningRate or 2e-3) / (1 - beta1 ^ state.t), mean, peak)
end)
