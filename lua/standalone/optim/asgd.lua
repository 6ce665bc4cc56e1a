local firstOrder = require 'optim.firstOrder'

-- Averaged SGD. The third result is the mean of the points since step `t0`.
return function(opfunc, x, config, state)
   config = config or {}
   state = state or config
   local firstRate, decay = config.eta0 or 1e-4, config.lambda or 1e-4
   local rate = state.eta_t or firstRate

   local loss, gradient = firstOrder.evaluate(opfunc, x, {})
   x:mul(1 - decay * rate):add(-rate, gradient)
   local share = state.mu_t or 1
   local mean = firstOrder.buffer(state, 'ax', x):mul(1 - share):add(share, x)

   state.t = (state.t or 0) + 1
   state.eta_t = firstRate / (1 + decay * firstRate * state.t) ^ (config.alpha or 0.75)
   state.mu_t = 1 / math.max(1, state.t - (config.t0 or 1e6))
   return x, {loss}, mean
end
