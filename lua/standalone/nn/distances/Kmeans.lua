-- Gives the number of the nearest centroid for each sample, and keeps the sum of the squared distances in `loss`.
-- A centroid's gradient leads away from the mean of its samples, so a step at a rate of 1 is a round of k-means.

local common = require 'nn.support.common'

local Kmeans, parent = torch.class('nn.Kmeans', 'nn.Module')
Kmeans.updateGradInput = common.noGradient
common.scratch(Kmeans, '_minIndx')

function Kmeans:__init(k, dim, scale)
   parent.__init(self)
   if not (k and dim and k > 0 and dim > 0) then common.fail(self, 'needs the numbers of centroids and of features') end
   self.k, self.dim, self.scale, self.loss, self.clusterSampleCount = k, dim, scale, 0, torch.zeros(k)
   common.allocate(self, {k, dim})
   self:reset()
end

function Kmeans:reset(bound)
   self.weight:uniform(-(bound or 1), bound or 1)
end

local function check(self, samples)
   if samples:dim() ~= 2 or samples:size(2) ~= self.dim then
      common.fail(self, 'expected a matrix of %d features, got %s', self.dim, common.sizeText(samples))
   end
end

-- For each sample, the squared distance to the nearest of `centroids`, and its number.
local function nearest(samples, centroids)
   local size = torch.LongStorage{samples:size(1), centroids:size(1), centroids:size(2)}
   return torch.add(common.repeated(samples, 2, size), -1, common.repeated(centroids, 1, size)):pow(2):sum(3):min(2)
end

function Kmeans:initRandom(samples)
   check(self, samples)
   for i = 1, self.k do self.weight[i]:copy(samples[torch.random(samples:size(1))]) end
end

-- k-means++: each further centroid is a sample, drawn in proportion to its squared distance from those so far.
function Kmeans:initKmeansPlus(samples)
   check(self, samples)
   self.weight[1]:copy(samples[torch.random(samples:size(1))])
   for i = 2, self.k do
      local odds = nearest(samples, self.weight:narrow(1, 1, i - 1)):double():view(-1)
      self.weight[i]:copy(samples[odds:max() > 0 and torch.multinomial(odds, 1)[1] or 1])
   end
end

function Kmeans:updateOutput(input)
   check(self, input)
   local distances, numbers = nearest(input, self.weight)
   self.loss, self._minIndx = distances:sum(), numbers:view(-1)
   return self.output:resize(input:size(1)):copy(numbers)
end

function Kmeans:accGradParameters(input, _, scale)
   local members, counts = self._minIndx, self.clusterSampleCount
   counts:zero():indexAdd(1, members, input.new(input:size(1)):fill(1))
   local sums = self.weight:clone():zero():indexAdd(1, members, self.weight:index(1, members):add(-1, input))
   self.gradWeight:addcdiv(self.scale or scale or 1, sums, common.repeated(torch.cmax(counts, 1), 2, sums:size()))
end
