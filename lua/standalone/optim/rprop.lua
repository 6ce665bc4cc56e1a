-- Rprop, which follows the gradient's signs. config: stepsize (0.1), stepsizemin (1e-6), stepsizemax (50), etaplus
-- (1.2), etaminus (0.5), niter (1).

local firstOrder = require 'optim.firstOrder'
local buffer = firstOrder.buffer

-- Each element's step grows while its gradient keeps its sign. After a change of sign it shrinks, and waits a turn.
local function step(x, gradient, config, state)
   if not state.delta then
      local first = config.stepsize or 0.1
      state.stepsize = nil -- `state` may be `config`
      buffer(state, 'stepsize', gradient, first)
   end
   local previous = buffer(state, 'delta', gradient)
   local agreement = buffer(state, 'sign', gradient):cmul(previous, gradient):sign()
   local mask = buffer(state, 'mask', gradient)

   state.stepsize:addcmul((config.etaplus or 1.2) - 1, state.stepsize, mask:cmax(agreement, 0))
   state.stepsize:addcmul(1 - (config.etaminus or 0.5), state.stepsize, mask:cmin(agreement, 0))
   state.stepsize:clamp(config.stepsizemin or 1e-6, config.stepsizemax or 50)

   previous:cmul(gradient, mask:add(1))
   x:addcmul(-1, agreement:sign(previous), state.stepsize)
end

return function(opfunc, x, config, state)
   config = config or {}
   local losses = {}
   for i = 1, config.niter or 1 do
      local loss, gradient = firstOrder.evaluate(opfunc, x, {})
      losses[i] = loss
      step(x, gradient, config, state or config)
   end
   return x, losses
end
