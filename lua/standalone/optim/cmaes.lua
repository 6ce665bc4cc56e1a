-- CMA-ES, as in Hansen's "The CMA Evolution Strategy: A Tutorial". It needs no gradient.
-- Returns the best point, the best loss at the start and after each generation, and the number of evaluations.

local Double = torch.DoubleTensor

-- The tutorial's constants for `n` unknowns: the parents' weights, and the learning rates.
local function constants(n, size)
   local parents = math.floor(size / 2)
   local weights = Double():range(1, parents):log():mul(-1):add(math.log(parents + 0.5))
   local mass = 1 / weights:div(weights:sum()):dot(weights)
   local rates = {
      weights = weights, mass = mass,
      path = (4 + mass / n) / (n + 4 + 2 * mass / n),
      sigmaPath = (mass + 2) / (n + mass + 5),
      rankOne = 2 / ((n + 1.3) ^ 2 + mass),
      usualLength = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n ^ 2)), -- of a standard normal vector
   }
   rates.rankMany = math.min(1 - rates.rankOne, 2 * (mass - 2 + 1 / mass) / ((n + 2) ^ 2 + mass))
   rates.damping = 1 + 2 * math.max(0, math.sqrt((mass - 1) / (n + 1)) - 1) + rates.sigmaPath
   return rates
end

local function follow(path, rate, mass, step)
   return path:mul(1 - rate):add(math.sqrt(rate * (2 - rate) * mass), step)
end

-- Moves the distribution towards the best of a generation. `steps` are their rows, best first, in units of sigma.
local function adapt(search, rates, steps, generation)
   local n, meanStep = steps:size(2), torch.mv(steps:t(), rates.weights)
   search.mean:add(search.sigma, meanStep)

   local whitened = search.axes * torch.mv(search.axes:t(), meanStep):cdiv(search.scales)
   local length = follow(search.sigmaPath, rates.sigmaPath, rates.mass, whitened):norm() / rates.usualLength
   search.sigma = search.sigma * math.exp(math.min(1, rates.sigmaPath / rates.damping * (length - 1)))

   -- While sigma is catching up, the covariance's path stands still.
   local isSteady = length / math.sqrt(1 - (1 - rates.sigmaPath) ^ (2 * generation)) < 1.4 + 2 / (n + 1)
   follow(search.path, rates.path, isSteady and rates.mass or 0, meanStep)
   local kept = 1 - rates.rankOne - rates.rankMany + (isSteady and 0 or rates.rankOne * rates.path * (2 - rates.path))
   local weighted = torch.cmul(steps, rates.weights:view(-1, 1):expandAs(steps))
   search.covariance:mul(kept):addr(rates.rankOne, search.path, search.path):addmm(rates.rankMany, weighted:t(), steps)

   -- The covariance changes slowly where there are many unknowns, so it need not be decomposed each time.
   if generation % math.ceil(0.1 / (n * (rates.rankOne + rates.rankMany))) == 0 then
      local variances, axes = torch.symeig(search.covariance, 'V')
      search.axes, search.scales = axes, variances:cmax(0):sqrt()
   end
end

local function hasConverged(search, spreadOfLosses)
   local longest = search.scales:max()
   return spreadOfLosses < 1e-12 or search.sigma * longest < 1e-11 or longest > 1e7 * search.scales:min()
end

return function(opfunc, x, config, state)
   config = state or config or {}
   local n = x:nElement()
   local size = config.popsize or 4 + math.floor(3 * math.log(n))
   if size < 2 then error('optim.cmaes: popsize must be at least 2', 2) end
   local rates, period = constants(n, size), config.verb_disp or 0
   local search = {
      mean = Double(n):copy(x), sigma = config.sigma or 0.5, path = Double(n):zero(), sigmaPath = Double(n):zero(),
      covariance = Double():eye(n), axes = Double():eye(n), scales = Double(n):fill(1),
   }

   local best, losses, evaluations = search.mean:clone(), {(opfunc(x))}, 1
   while evaluations < (config.maxEval or 1000 * n ^ 2) do
      local generation = #losses
      local steps = Double(size, n):normal():cmul(search.scales:view(1, n):expand(size, n)) * search.axes:t()
      local scores, least = Double(size), losses[generation]
      for i = 1, size do
         local point = torch.add(search.mean, search.sigma, steps[i])
         local loss = opfunc(x:copy(point))
         scores[i] = loss == loss and loss or math.huge
         if loss < least or least ~= least then best, least = point, loss end
      end
      losses[generation + 1], evaluations = least, evaluations + size

      local sorted, order = scores:sort()
      adapt(search, rates, steps:index(1, order:narrow(1, 1, rates.weights:size(1))), generation)
      if period > 0 and generation % period == 0 then
         print(('<optim.cmaes> %d evaluations: loss %g, sigma %g'):format(evaluations, least, search.sigma))
      end
      if least < (config.ftarget or -math.huge) or hasConverged(search, sorted[size] - sorted[1]) then break end
   end
   return x:copy(best), losses, evaluations
end
