-- What the methods that take one step for each gradient share.
local firstOrder = {}

-- The loss at `x`, and its gradient with weight decay.
function firstOrder.evaluate(opfunc, x, config)
   local loss, gradient = opfunc(x)
   if not torch.isTensor(gradient) then
      error(('optim: the function must return the loss and then its gradient, not %s and %s')
         :format(torch.type(loss), torch.type(gradient)), 0)
   end
   if (config.weightDecay or 0) ~= 0 then gradient:add(config.weightDecay, x) end
   return loss, gradient
end

-- Makes an optimiser of `step(x, gradient, config, state)`, which finds weight decay already in the gradient.
function firstOrder.method(step)
   return function(opfunc, x, config, state)
      config = config or {}
      local loss, gradient = firstOrder.evaluate(opfunc, x, config)
      step(x, gradient, config, state or config)
      return x, {loss}
   end
end

-- state[name], made in the gradient's shape and filled with `initial` or zeros on first use.
function firstOrder.buffer(state, name, gradient, initial)
   state[name] = state[name] or gradient.new(gradient:size()):fill(initial or 0)
   return state[name]
end

-- Counts this step in state[counter], and returns its learning rate.
function firstOrder.decayedRate(config, state, counter)
   local taken = state[counter] or 0
   state[counter] = taken + 1
   return (config.learningRate or 1e-3) / (1 + taken * (config.learningRateDecay or 0))
end

-- Moves `x` against `direction`, each element at its own rate if the configuration has those.
function firstOrder.descend(x, rate, direction, config)
   if config.learningRates then x:addcmul(-rate, config.learningRates, direction) else x:add(-rate, direction) end
end

return firstOrder
