-- Adadelta. config: rho (0.9), eps (1e-6), weightDecay.

local firstOrder = require 'optim.firstOrder'
local buffer = firstOrder.buffer

return firstOrder.method(function(x, gradient, config, state)
   local rho, eps = config.rho or 0.9, config.eps or 1e-6
   local squares = buffer(state, 'paramVariance', gradient):mul(rho):addcmul(1 - rho, gradient, gradient)
   local scale = buffer(state, 'paramStd', gradient):add(squares, eps):sqrt()
   local squaredSteps = buffer(state, 'accDelta', gradient)
   local step = buffer(state, 'delta', gradient):add(squaredSteps, eps):sqrt():cdiv(scale):cmul(gradient)
   squaredSteps:mul(rho):addcmul(1 - rho, step, step)
   x:add(-1, step)
   state.evalCounter = (state.evalCounter or 0) + 1
end)
