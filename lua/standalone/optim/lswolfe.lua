-- A line search for the strong Wolfe conditions (Nocedal and Wright, Numerical Optimization, algorithms 3.5 and 3.6).
-- Moves `x`, and gives the loss, the gradient, `x`, the step and the number of evaluations.
local polynomial = require 'optim.polynomial'

-- Lengthens the step until an acceptable one is found, or lies between two points.
local function bracket(line, t)
   local previous, point = line.start, line.visit(t)
   while line.evaluations <= line.maxIter do
      local rises = line.evaluations > 2 and point.loss >= previous.loss
      if rises or not line.descends(point) then return previous, point end
      if line.isFlat(point) then return point end
      if point.slope >= 0 then return previous, point end
      local further = polynomial.minimum({previous, point}, point.t + 0.01 * (point.t - previous.t), 10 * point.t)
      previous, point = point, line.visit(further)
   end
   return line.start, point
end

local function ordered(a, b)
   if b.loss < a.loss then return b, a end
   return a, b
end

-- Narrows a bracket. Gives the best point that it has seen.
local function zoom(line, best, other)
   local crept = false
   while line.evaluations <= line.maxIter do
      -- A step may come within a tenth of an end once, but not twice running.
      local low, high = math.min(best.t, other.t), math.max(best.t, other.t)
      local t, margin = polynomial.between(best, other), 0.1 * (high - low)
      local inside = math.min(math.max(t, low + margin), high - margin)
      crept = t ~= inside and not crept and t > low and t < high
      local point = line.visit(crept and t or inside)

      if not line.descends(point) or point.loss >= best.loss then
         best, other = ordered(best, point)
      elseif line.isFlat(point) then
         return point
      else
         best, other = point, point.slope * (other.t - best.t) >= 0 and best or other
      end
      if math.abs((best.t - other.t) * point.slope) < line.tolX then break end
   end
   return best
end

return function(opfunc, x, t, direction, loss, gradient, slope, options)
   options = options or {}
   local origin = x:clone()
   local line = {
      start = {t = 0, loss = loss, slope = slope, gradient = gradient:clone()},
      evaluations = 0, maxIter = options.maxIter or 20, tolX = options.tolX or 1e-9,
   }
   function line.visit(step)
      local value, derivative = opfunc(x:add(origin, step, direction))
      line.evaluations = line.evaluations + 1
      return {t = step, loss = value, slope = derivative:dot(direction), gradient = derivative:clone()}
   end
   function line.descends(point) return point.loss <= loss + (options.c1 or 1e-4) * point.t * slope end
   function line.isFlat(point) return math.abs(point.slope) <= -(options.c2 or 0.9) * slope end

   local point, other = bracket(line, t)
   if other then point = zoom(line, ordered(point, other)) end
   return point.loss, point.gradient, x:add(origin, point.t, direction), point.t, line.evaluations
end
