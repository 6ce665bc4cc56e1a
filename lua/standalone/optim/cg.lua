-- Polak-Ribiere conjugate gradients, with the line search and the constants of Rasmussen's `minimize`. Only
-- evaluations are limited. Returns x, the loss before and after each line search, and the number of evaluations.
local cubicMinimum = require('optim.polynomial').cubicMinimum

local function isFinite(number) return math.abs(number) < math.huge end

-- A step between a point that falls short and one that overshoots.
local function interpolate(line, short, over)
   local width, t = over.t - short.t, cubicMinimum(short, over)
   if over.loss > line.start.loss then -- a parabola is safer far uphill
      t = short.t - 0.5 * short.slope * width ^ 2 / (over.loss - short.loss - short.slope * width)
   end
   if not isFinite(t) then return short.t + width / 2 end
   return math.min(math.max(t, short.t + line.margin * width), over.t - line.margin * width)
end

-- A step beyond two points that both fall short. `limit` is a step that is known to overshoot.
local function extrapolate(line, earlier, short, limit)
   local t, furthest = cubicMinimum(earlier, short), limit or line.growth * short.t
   if not (t >= short.t and t <= furthest) then return limit and (short.t + limit) / 2 or furthest end
   local nearest = short.t + line.margin * (short.t - earlier.t)
   if t < nearest then return nearest end
   return limit and math.max(t, limit - line.margin * (limit - short.t)) or t
end

-- Gives a point that meets the Wolfe conditions, unless the evaluations run out.
local function search(line, t, spare)
   local start = line.start
   local short, point, limit = start, line.visit(t), nil
   while true do
      local isLowEnough = point.loss <= start.loss + point.t * line.rho * start.slope
      local overshoots = not isLowEnough or point.slope > -line.sigma * start.slope
      if not overshoots and point.slope > line.sigma * start.slope then return point end
      if spare <= 0 then return nil end
      if overshoots then
         t, limit = interpolate(line, short, point), point.t
      else
         t, short = extrapolate(line, short, point, limit), point
      end
      point, spare = line.visit(t), spare - 1
   end
end

return function(opfunc, x, config)
   config = config or {}
   local maxIter = config.maxIter or 20
   local maxEval = tonumber(config.maxEval) or maxIter * 1.25
   local line = {
      rho = config.rho or 0.01, sigma = config.sig or 0.5, margin = config.int or 0.1, growth = config.ext or 3,
   }

   local loss, gradient = opfunc(x)
   gradient = gradient:clone()
   local losses, evaluations, origin, direction = {loss}, 1, x:clone(), x.new()
   function line.visit(t)
      local value, derivative = opfunc(x:add(origin, t, direction))
      evaluations = evaluations + 1
      return {t = t, loss = value, slope = derivative:dot(direction), gradient = derivative}
   end

   local function steepest() return direction:mul(gradient, -1):dot(gradient) end
   local slope, failedBefore = steepest(), false
   local t = 1 / (1 - slope)
   while evaluations < maxEval do
      line.start = {t = 0, loss = loss, slope = slope}
      local point = search(line, t, math.min(maxIter, maxEval - evaluations - 1))
      if point then
         local new = point.gradient
         direction:mul((new:dot(new) - gradient:dot(new)) / gradient:dot(gradient)):add(-1, new)
         loss, slope = point.loss, gradient:copy(new):dot(direction)
         if slope > 0 then slope = steepest() end
         t = point.t * math.min(config.ratio or 100, line.start.slope / (slope - 1e-320))
         origin:copy(x)
         table.insert(losses, loss)
      else
         x:copy(origin)
         if failedBefore then break end
         slope = steepest()
         t = 1 / (1 - slope)
      end
      failedBefore = not point
   end
   return x, losses, evaluations
end
