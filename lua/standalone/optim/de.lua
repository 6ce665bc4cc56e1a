-- Differential evolution, in the rand/1/bin form of Storn and Price. It needs no gradient.
-- Returns the best point, and the best loss so far at each evaluation.

-- The first population lies within this distance of `x` in each coordinate.
local SPREAD = 30

-- Three different members, none of them the `taken` one.
local function pickThree(population, taken)
   local picked, used = {}, {[taken] = true}
   while #picked < 3 do
      local i = torch.random(#population)
      if not used[i] then picked[#picked + 1], used[i] = population[i].point, true end
   end
   return unpack(picked)
end

return function(opfunc, x, config)
   config = config or {}
   local size, count = config.popsize or 50, x:nElement()
   local budget = config.maxFEs or 1000 * count
   if size < 4 then error('optim.de: popsize must be at least 4', 2) end

   local start, losses, best = torch.DoubleTensor(count):copy(x), {}, nil
   local function evaluate(point)
      local member = {point = point, loss = opfunc(x:copy(point))}
      if not best or member.loss < best.loss or best.loss ~= best.loss then best = member end
      table.insert(losses, best.loss)
      return member
   end

   local population = {}
   for i = 1, math.min(size, budget) do population[i] = evaluate(start:clone():uniform(-SPREAD, SPREAD):add(start)) end
   while #losses < budget do
      local i = #losses % size + 1
      local base, plus, minus = pickThree(population, i)
      local kept = torch.ByteTensor(count):bernoulli(1 - (config.crossoverRate or 0.9))
      kept[torch.random(count)] = 0
      local mutant = (plus - minus):mul(config.scaleFactor or 0.5):add(base)
      local trial = evaluate(mutant:addcmul(kept:double(), population[i].point - mutant))
      if trial.loss <= population[i].loss or population[i].loss ~= population[i].loss then population[i] = trial end
   end
   return x:copy(best and best.point or start), losses
end
