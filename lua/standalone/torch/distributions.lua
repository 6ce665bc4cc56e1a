-- The distributions, each drawing from the twister exactly as Torch7 does, so that a seed gives the same numbers.
--
-- `sample(state, a, b)` draws one value. `parameters(a, b)` supplies defaults, and returns the parameters or
-- nil and what is wrong with them. `fractional` ones exist for Float and Double tensors only.

local twister = require 'torch.twister'

local draw, unit = twister.draw, twister.unit
local log, pi = math.log, math.pi

-- Box-Muller: two draws make two values, and the second is kept for the next call.
local function normal(state, mean, deviation)
   if state.hasSpareNormal ~= 0 then
      state.hasSpareNormal = 0
      return state.radius * math.sin(2 * pi * state.angle) * deviation + mean
   end
   state.angle = unit(state)
   state.radial = unit(state)
   state.radius, state.hasSpareNormal = math.sqrt(-2 * log(1 - state.radial)), 1
   return state.radius * math.cos(2 * pi * state.angle) * deviation + mean
end

local function spread(defaultMean, defaultDeviation)
   return function(mean, deviation)
      if deviation and deviation <= 0 then return nil, 'the standard deviation must be positive' end
      return mean or defaultMean, deviation or defaultDeviation
   end
end

local function zeroAndOne(a, b)
   return a or 0, b or 1
end

return {
   uniform = {
      fractional = true,
      parameters = zeroAndOne,
      sample = function(state, from, to) return unit(state) * (to - from) + from end,
   },
   normal = {fractional = true, parameters = spread(0, 1), sample = normal},
   logNormal = {
      fractional = true,
      parameters = spread(1, 2),
      sample = function(state, mean, deviation) return math.exp(normal(state, mean, deviation)) end,
   },
   exponential = {
      fractional = true,
      parameters = function(rate) return rate or 1 end,
      sample = function(state, rate) return -1 / rate * log(1 - unit(state)) end,
   },
   cauchy = {
      fractional = true,
      parameters = zeroAndOne,
      sample = function(state, median, scale) return median + scale * math.tan(pi * (unit(state) - 0.5)) end,
   },
   geometric = {
      parameters = function(p)
         if p and p > 0 and p < 1 then return p end
         return nil, 'p must be above 0 and below 1'
      end,
      sample = function(state, p) return math.floor(log(1 - unit(state)) / log(p)) + 1 end,
   },
   bernoulli = {
      parameters = function(p)
         if not p or p >= 0 and p <= 1 then return p or 0.5 end
         return nil, 'p must be from 0 to 1'
      end,
      sample = function(state, p) return unit(state) <= p and 1 or 0 end,
   },
   -- Whole numbers from 1 to b, from a to b, or as many as the element type holds. Sampled by least and count.
   random = {
      parameters = function(a, b, limit)
         if not a then return 0, limit end
         local least, most = math.modf(b and a or 1), (math.modf(b or a))
         if most >= least then return least, most - least + 1 end
         return nil, ('the range from %g to %g is empty'):format(least, most)
      end,
      sample = function(state, least, count) return draw(state) % count + least end,
   },
}
