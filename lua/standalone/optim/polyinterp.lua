local polynomial = require 'optim.polynomial'

-- The minimum of the polynomial through rows of {place, value, slope}, between the bounds or the outermost places.
return function(rows, low, high)
   local points = {}
   for i, row in ipairs(rows:totable()) do points[i] = {t = row[1], loss = row[2], slope = row[3]} end
   if #points == 2 and not (low or high) then return polynomial.between(points[1], points[2]) end
   local places = rows:select(2, 1)
   return polynomial.minimum(points, low or places:min(), high or places:max())
end
