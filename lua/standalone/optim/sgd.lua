-- Gradient descent. config: learningRate (1e-3), learningRateDecay, weightDecay, momentum, dampening, nesterov, and the
-- tensors learningRates and weightDecays.

local firstOrder = require 'optim.firstOrder'

local function withMomentum(gradient, config, state)
   local momentum = config.momentum or 0
   local dampening = config.dampening or momentum
   if config.nesterov and (momentum <= 0 or dampening ~= 0) then
      error('optim.sgd: nesterov needs a momentum above 0 and a dampening of 0', 0)
   end
   if momentum == 0 then return gradient end
   state.dfdx = state.dfdx and state.dfdx:mul(momentum):add(1 - dampening, gradient) or gradient:clone()
   return config.nesterov and gradient:add(momentum, state.dfdx) or state.dfdx
end

return firstOrder.method(function(x, gradient, config, state)
   if config.weightDecays and (config.weightDecay or 0) == 0 then gradient:addcmul(config.weightDecays, x) end
   local direction = withMomentum(gradient, config, state)
   firstOrder.descend(x, firstOrder.decayedRate(config, state, 'evalCounter'), direction, config)
end)
