-- Random numbers and random host tensors: torch.uniform() and tensor:uniform(), rand, randperm, multinomial.

local aliasMethod = require 'clcore.aliasMethod'
local bulkRandom = require 'clcore.bulkRandom'
local distributions = require 'torch.distributions'
local nans = require 'torch.nans'
local twister = require 'torch.twister'
local stateAndArguments = require('torch.Generator').stateAndArguments

local function fail(name, problem, ...)
   error(name .. ': ' .. problem:format(...), 3)
end

local function parameters(name, limit, a, b)
   if a ~= nil and not tonumber(a) or b ~= nil and not tonumber(b) then
      fail(name, 'numbers expected, got %s and %s', torch.type(a), torch.type(b))
   end
   a, b = distributions[name].parameters(tonumber(a), tonumber(b), limit)
   if not a then fail(name, '%s', b) end
   return a, b
end

-- Calls `write(pointer, count, ...)` on the elements of a tensor in their logical order.
local function overwrite(tensor, write, ...)
   local dense = tensor:isContiguous() and tensor or tensor.new():resizeAs(tensor)
   if dense:nElement() > 0 then write(dense:data(), dense:nElement(), ...) end
   return rawequal(dense, tensor) and tensor or tensor:copy(dense)
end

local function writeSamples(values, count, sample, state, a, b)
   for i = 0, count - 1 do values[i] = sample(state, a, b) end
end

local function writeBernoulli(values, count, state, chances)
   if chances:nElement() ~= count then
      fail('bernoulli', '%d probabilities given for %d elements', chances:nElement(), count)
   end
   local sample, p = distributions.bernoulli.sample, chances:data()
   for i = 0, count - 1 do values[i] = sample(state, (parameters('bernoulli', nil, p[i]))) end
   return chances -- alive until here, as `p` does not hold it
end

-- These two give what their samplers would, from many of the generator's 32-bit words at once, as longs.
local FROM_WORDS = {
   bernoulli = function(words, p) return torch.le(words, words, math.floor(p * 2^32)) end,
   random = function(words, least, count) return words:fmod(math.min(count, 2^32)):add(least) end,
}
local LEAST_WORDS, MOST_WORDS = 1024, 65536

local function fillFromWords(tensor, name, generator, a, b)
   local dense = tensor:isContiguous() and tensor or tensor.new():resizeAs(tensor)
   local words = torch.LongTensor()
   for _, part in ipairs(dense:view(-1):chunk(math.ceil(dense:nElement() / MOST_WORDS))) do
      assert(bulkRandom('uniform', words:resize(part:size()), generator, 0, 2^32))
      part:copy(FROM_WORDS[name](words, a, b))
   end
   return rawequal(dense, tensor) and tensor or tensor:copy(dense)
end

local function filler(name, element)
   local hasBulkForm = name == 'uniform' or name == 'normal'
   return function(tensor, ...)
      if hasBulkForm and bulkRandom(name, tensor, ...) then return tensor end
      local state, a, b = stateAndArguments(...)
      if name == 'bernoulli' and torch.isTensor(a) then
         return overwrite(tensor, writeBernoulli, state, nans.tamedCopy(a, torch.DoubleTensor))
      end
      a, b = parameters(name, element.randomLimit, a, b)
      if FROM_WORDS[name] and tensor:nElement() >= LEAST_WORDS and math.abs(a) < 2^52 then
         return fillFromWords(tensor, name, torch.typename((...)) == 'torch.Generator' and (...) or torch._gen, a, b)
      end
      return overwrite(tensor, writeSamples, distributions[name].sample, state, a, b)
   end
end

-- rand and randn: result, [generator], sizes.
local function sizedFiller(name)
   return function(result, first, ...)
      if torch.typename(first) == 'torch.Generator' then return result[name](result:resize(...), first) end
      return result[name](result:resize(first, ...))
   end
end

local function writePermutation(values, count, state)
   for i = 0, count - 1 do values[i] = i + 1 end
   for i = 0, count - 2 do
      local other = i + twister.draw(state) % (count - i)
      values[i], values[other] = values[other], values[i]
   end
end

local function randperm(result, ...)
   local state, count = stateAndArguments(...)
   if not (tonumber(count) and tonumber(count) >= 1) then
      fail('randperm', 'a positive count expected, got %s', tostring(count))
   end
   return overwrite(result:resize(count), writePermutation, state)
end

-- Turns weights into a cumulative distribution, in place and in their own precision.
local function accumulate(weights, count)
   local total = 0
   for i = 0, count - 1 do
      if weights[i] < 0 then fail('multinomial', 'weight %d is negative (%g)', i + 1, weights[i]) end
      total = total + weights[i]
      weights[i] = total
   end
   if not (total > 0 and total < math.huge) then
      fail('multinomial', 'the weights must have a positive, finite sum, not %g', total)
   end
   for i = 0, count - 1 do weights[i] = weights[i] / total end
end

local function drawCategory(cumulative, count, state)
   local chance, low, high = twister.unit(state), 0, count - 1
   while low < high do
      local middle = math.floor((low + high) / 2)
      if cumulative[middle] < chance then low = middle + 1 else high = middle end
   end
   return low
end

local function removeCategory(cumulative, count, category)
   local mass = cumulative[category] - (category > 0 and cumulative[category - 1] or 0)
   for i = 0, count - 1 do cumulative[i] = (cumulative[i] - (i >= category and mass or 0)) / (1 - mass) end
end

local function writeCategories(values, count, state, weights, samples, replace)
   local categories = weights:size(weights:dim())
   for row = 0, count / samples - 1 do
      local cumulative = weights:data() + row * categories
      accumulate(cumulative, categories)
      for sample = 0, samples - 1 do
         local category = drawCategory(cumulative, categories, state)
         values[row * samples + sample] = category + 1
         if not replace then removeCategory(cumulative, categories, category) end
      end
   end
   return weights -- alive until here, as `cumulative` does not hold it
end

local function multinomial(result, ...)
   local state, weights, samples, replace = stateAndArguments(...)
   local kind = torch.type(weights)
   if kind ~= 'torch.FloatTensor' and kind ~= 'torch.DoubleTensor' or weights:dim() < 1 or weights:dim() > 2 then
      fail('multinomial', 'the weights must be a FloatTensor or DoubleTensor of one or two dimensions')
   end
   if not (tonumber(samples) and tonumber(samples) >= 1) then
      fail('multinomial', 'a positive number of samples expected, got %s', tostring(samples))
   end
   samples = math.floor(samples)
   local sizes = weights:size()
   if not replace and samples > sizes[#sizes] then
      fail('multinomial', 'cannot draw %d of %d categories without replacement', samples, sizes[#sizes])
   end
   sizes[#sizes] = samples
   local scratch = nans.tamedCopy(weights, weights.new)
   return overwrite(result:resize(sizes), writeCategories, state, scratch, samples, replace)
end

local function aliasSetup(weights, aliases, chances)
   return aliasMethod.setUp(weights, aliases or torch.LongTensor(), chances or weights.new())
end

local function aliasDraw(result, ...)
   local aliases, chances = select(-2, ...)
   return aliasMethod.draw(result, aliases:long(), chances, select('#', ...) > 2 and ... or nil)
end

function torch.multinomialAliasSetup(weights, state)
   if not torch.isTensor(weights) then fail('multinomialAliasSetup', 'a tensor expected, got %s', type(weights)) end
   state = state or {}
   state[1], state[2] = weights:multinomialAliasSetup_(state[1], state[2])
   return state
end

function torch.multinomialAlias(result, state)
   if not (torch.isTensor(result) and type(state) == 'table' and torch.isTensor(state[2])) then
      fail('multinomialAlias', 'expected a tensor to fill, and the table from multinomialAliasSetup')
   end
   return aliasDraw(result, state[1], state[2])
end

-- The function form of a method: its first argument, the result, is optional.
local function allocating(method, Result)
   return function(...)
      if torch.typename((...)) == Result.__typename then return method(...) end
      return method(Result(), ...)
   end
end

for _, element in ipairs(require 'torch.types') do
   local Tensor = torch[element.name .. 'Tensor']
   local functions = Tensor.torch
   for name, distribution in pairs(distributions) do
      if element.fractional or not distribution.fractional then
         Tensor[name] = filler(name, element)
         functions[name] = Tensor[name]
      end
   end
   Tensor.randperm, functions.randperm = randperm, allocating(randperm, Tensor)
   if element.fractional then
      Tensor.rand, Tensor.randn = sizedFiller 'uniform', sizedFiller 'normal'
      functions.rand, functions.randn = allocating(Tensor.rand, Tensor), allocating(Tensor.randn, Tensor)
      functions.multinomial = allocating(multinomial, torch.LongTensor)
      Tensor.multinomial = functions.multinomial
      Tensor.multinomialAliasSetup_, functions.multinomialAliasSetup_ = aliasSetup, aliasSetup
      Tensor.multinomialAlias_, functions.multinomialAlias_ = aliasDraw, aliasDraw
   end
end
torch.LongTensor.multinomial, torch.LongTensor.torch.multinomial = multinomial, multinomial
torch.LongTensor.torch.multinomialAlias_ = aliasDraw

-- torch.uniform(tensor, ...) fills a tensor, and torch.uniform(...) gives one number.
for name, distribution in pairs(distributions) do
   local fill = torch[name]
   torch[name] = function(...)
      if torch.isTensor((...)) then return fill(...) end
      local state, a, b = stateAndArguments(...)
      return distribution.sample(state, parameters(name, 2^32, a, b))
   end
end
