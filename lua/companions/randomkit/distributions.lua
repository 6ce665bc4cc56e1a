-- One number from each of NumPy's distributions, under NumPy's names, drawn from Torch's generator.

local log, sqrt = math.log, math.sqrt

local draw = {}

-- From 0 to 1, and neither of them.
local function unit() return (torch.random() + 0.5) / 2 ^ 32 end
local function gauss() return torch.normal(0, 1) end

-- Marsaglia and Tsang's method.
local function gamma(shape)
   if shape < 1 then return gamma(shape + 1) * unit() ^ (1 / shape) end
   local mode = shape - 1 / 3
   while true do
      local x = gauss()
      local cube = (1 + x / sqrt(9 * mode)) ^ 3
      if cube > 0 and log(unit()) < x * x / 2 + mode * (1 - cube + log(cube)) then return mode * cube end
   end
end

draw.double, draw.random_sample, draw.gauss, draw.standard_normal, draw.standard_gamma = unit, unit, gauss, gauss, gamma

function draw.uniform(low, high) return low + (high - low) * unit() end
function draw.randint(low, high) return low + math.floor((high - low + 1) * unit()) end
function draw.normal(mean, deviation) return mean + deviation * gauss() end
function draw.lognormal(mean, deviation) return math.exp(draw.normal(mean, deviation)) end
function draw.standard_exponential() return -log(unit()) end
function draw.exponential(scale) return -scale * log(unit()) end
function draw.gamma(shape, scale) return scale * gamma(shape) end
function draw.chisquare(freedom) return 2 * gamma(freedom / 2) end
function draw.f(above, below) return draw.chisquare(above) / above / (draw.chisquare(below) / below) end
function draw.standard_t(freedom) return gauss() / sqrt(draw.chisquare(freedom) / freedom) end
function draw.standard_cauchy() return math.tan(math.pi * (unit() - 0.5)) end
function draw.pareto(shape) return unit() ^ (-1 / shape) - 1 end
function draw.weibull(shape) return (-log(unit())) ^ (1 / shape) end
function draw.power(shape) return unit() ^ (1 / shape) end
function draw.rayleigh(scale) return scale * sqrt(-2 * log(unit())) end
function draw.laplace(centre, scale) return centre + scale * log(unit() / unit()) end
function draw.gumbel(centre, scale) return centre - scale * log(-log(unit())) end
function draw.logistic(centre, scale) return centre - scale * log(1 / unit() - 1) end
function draw.geometric(p) return math.max(1, math.ceil(log(unit()) / log(1 - p))) end

-- From the logarithms of two gamma variates, which themselves can underflow where a shape is small.
function draw.beta(a, b)
   local function logGamma(shape) return log(gamma(shape + 1)) + log(unit()) / shape end
   return 1 / (1 + math.exp(logGamma(b) - logGamma(a)))
end

function draw.triangular(left, mode, right)
   local share, width = unit(), right - left
   if share * width < mode - left then return left + sqrt(share * width * (mode - left)) end
   return right - sqrt((1 - share) * width * (right - mode))
end

-- Counts the uniform numbers under p, by drawing their median and going on with one half of them.
function draw.binomial(trials, p)
   if trials < 1 then return 0 end
   local rank = math.floor((trials + 1) / 2)
   local median = draw.beta(rank, trials + 1 - rank)
   if median > p then return draw.binomial(rank - 1, p / median) end
   return rank + draw.binomial(trials - rank, (p - median) / (1 - median))
end

-- Counts the arrivals within a time, by drawing when a late one of them comes.
function draw.poisson(time)
   local count = math.max(1, math.floor(time * 7 / 8))
   local arrival = gamma(count)
   if arrival > time then return draw.binomial(count - 1, time / arrival) end
   return count + draw.poisson(time - arrival)
end

function draw.negative_binomial(successes, p)
   if p == 0 or p > 1 then error('randomkit.negative_binomial: the probability cannot be ' .. p, 0) end
   return draw.poisson(gamma(successes) * (1 - p) / p)
end

return draw
