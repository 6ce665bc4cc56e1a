-- Compares a function's gradient with central differences. Gives their relative distance, and then the two.
return function(opfunc, x, step)
   step = step or 1e-7
   local gradient = select(2, opfunc(x)):clone()
   local start, estimates = x:clone(), {}
   local moved = x:isContiguous() and x or x:clone()
   local flat = moved:view(-1)
   local function lossAt(i, value)
      flat[i] = value
      return (opfunc(rawequal(moved, x) and x or x:copy(moved)))
   end
   for i = 1, flat:size(1) do
      local value = flat[i]
      estimates[i] = (lossAt(i, value + step) - lossAt(i, value - step)) / (2 * step)
      flat[i] = value
   end
   x:copy(start)
   local estimate = gradient:clone():copy(torch.DoubleTensor(estimates))
   return gradient:dist(estimate) / torch.add(gradient, estimate):norm(), gradient, estimate
end
