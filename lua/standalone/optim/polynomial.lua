-- Polynomials through points of a line search. A point is {t =, loss =, slope =}.
local polynomial = {}

-- Where the cubic through two points has its local minimum, or NaN (Nocedal and Wright, equation 3.59).
function polynomial.cubicMinimum(a, b)
   local bend = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.t - b.t)
   local root = math.sqrt(bend ^ 2 - a.slope * b.slope) * (b.t > a.t and 1 or -1)
   return b.t - (b.t - a.t) * (b.slope + root - bend) / (b.slope - a.slope + 2 * root)
end

-- That minimum, kept between the two points. Their middle if there is none.
function polynomial.between(a, b)
   local t = polynomial.cubicMinimum(a, b)
   if t ~= t then return (a.t + b.t) / 2 end
   return math.min(math.max(t, math.min(a.t, b.t)), math.max(a.t, b.t))
end

-- The coefficients, constant first, of the polynomial with the points' losses and slopes: Hermite's, from divided
-- differences in which each point counts twice.
local function fit(points)
   local count, nodes, differences = 2 * #points, {}, {}
   for i = 1, count do
      nodes[i] = points[math.ceil(i / 2)]
      differences[i] = nodes[i].loss
   end
   for order = 1, count - 1 do
      for i = count, order + 1, -1 do
         local last, first = nodes[i], nodes[i - order]
         differences[i] = last == first and last.slope or (differences[i] - differences[i - 1]) / (last.t - first.t)
      end
   end
   local coefficients = {}
   for i = count, 1, -1 do -- multiplies by (t - node), and adds a difference
      table.insert(coefficients, 1, differences[i])
      for power = 1, #coefficients - 1 do
         coefficients[power] = coefficients[power] - nodes[i].t * coefficients[power + 1]
      end
   end
   return coefficients
end

local function valueAt(coefficients, t)
   local value = 0
   for power = #coefficients, 1, -1 do value = value * t + coefficients[power] end
   return value
end

-- In order: `low`, the places between the bounds where a polynomial turns, and `high`. Its derivative is monotonic
-- between its own turns, so each such stretch holds at most one root, which bisection finds.
local function turns(coefficients, low, high)
   if #coefficients <= 2 then return {low, high} end
   local derivative, found = {}, {low}
   for power = 2, #coefficients do derivative[power - 1] = (power - 1) * coefficients[power] end
   local stretches = turns(derivative, low, high)
   for i = 2, #stretches do
      local left, right = stretches[i - 1], stretches[i]
      local falls = valueAt(derivative, left) < 0
      if falls ~= (valueAt(derivative, right) < 0) then
         for _ = 1, 100 do
            local middle = (left + right) / 2
            if (valueAt(derivative, middle) < 0) == falls then left = middle else right = middle end
         end
         table.insert(found, left)
      end
   end
   table.insert(found, high)
   return found
end

-- The place and the value of the least of the fitted polynomial between two bounds.
function polynomial.minimum(points, low, high)
   local coefficients, best, least = fit(points), (low + high) / 2, math.huge
   for _, t in ipairs(turns(coefficients, low, high)) do
      local value = valueAt(coefficients, t)
      if value < least then best, least = t, value end
   end
   return best, least
end

return polynomial
