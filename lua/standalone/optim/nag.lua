local firstOrder = require 'optim.firstOrder'

-- Nesterov's method: `x` first coasts along the velocity, and the gradient is taken where it lands.
return function(opfunc, x, config, state)
   config = config or {}
   state = state or config
   local momentum = config.momentum or 0.9
   if momentum <= 0 then error('optim.nag: needs a momentum above 0', 0) end
   if state.dfdx then x:add(state.dfdx:mul(momentum)) end

   local loss, gradient = firstOrder.evaluate(opfunc, x, config)
   local rate = firstOrder.decayedRate(config, state, 'evalCounter')
   for _, moved in ipairs{x, firstOrder.buffer(state, 'dfdx', gradient)} do
      firstOrder.descend(moved, rate, gradient, config)
   end
   return x, {loss}
end
