-- optim.rprop makes its masks on the host for anything but a CudaTensor, and would read five of them back each step.
-- It makes its state only if there is none, so for ClTensors the state is made here first.

local elements = require 'clcore.elements'

local function prepare(state, gradient, stepsize)
   for _, name in ipairs{'delta', 'stepsize', 'sign', 'psign', 'nsign', 'zsign', 'dminmax'} do
      state[name] = gradient.new(gradient:size()):fill(name == 'stepsize' and stepsize or 0)
   end
end

require 'cltorch.whenLoaded'('optim', function(optim)
   local stock = rawget(optim, 'rprop')
   if torch._standalone or not stock then return end
   function optim.rprop(evaluate, x, config, state)
      if not elements.isOnDevice(x) then return stock(evaluate, x, config, state) end
      config = config or {}
      state = state or config
      return stock(function(point)
         local loss, gradient = evaluate(point)
         if not state.delta then prepare(state, gradient, config.stepsize or 0.1) end
         return loss, gradient
      end, x, config, state)
   end
end)
