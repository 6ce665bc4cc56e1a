-- What the methods that take one step for each gradient share.
local firstOrder = {}

-- Makes an optimiser of `step(x, gradient, config, state)`, which finds weight decay already in the gradient.
function firstOrder.method(step)
   return function(opfunc, x, config, state)
      config = config or {}
      local loss, gradient = opfunc(x)
      if (config.weightDecay or 0) ~= 0 then gradient:add(config.weightDecay, x) end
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

return firstOrder
