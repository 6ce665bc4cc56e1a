-- Trains on one example at a time. A data set has `size()`, and `dataset[i]` is {input, target}.
local StochasticGradient = torch.class('nn.StochasticGradient')

function StochasticGradient:__init(module, criterion)
   self.module, self.criterion = module, criterion
   self.learningRate, self.learningRateDecay, self.maxIteration = 0.01, 0, 25
   self.shuffleIndices, self.verbose = true, true
end

-- One pass over the examples; gives their mean loss.
local function pass(self, dataset, order, rate)
   local module, criterion, total = self.module, self.criterion, 0
   for _, index in ipairs(order) do
      local example = dataset[index]
      local input, target = example[1], example[2]
      total = total + criterion:forward(module:forward(input), target)
      module:backwardUpdate(input, criterion:updateGradInput(module.output, target), rate)
      if self.hookExample then self:hookExample(example) end
   end
   return total / #order
end

function StochasticGradient:train(dataset)
   -- Drawn even if it goes unused, so that a seed leads to the same later draws as in Torch7.
   local order = torch.randperm(torch.LongTensor(), dataset:size()):totable()
   if not self.shuffleIndices then table.sort(order) end
   print(('# stochastic gradient descent on %d examples'):format(#order))
   local passes, rate, loss = 0, self.learningRate
   repeat
      loss, passes = pass(self, dataset, order, rate), passes + 1
      if self.hookIteration then self:hookIteration(passes, loss) end
      if self.verbose then print(('# pass %d: mean loss %s'):format(passes, loss)) end
      rate = self.learningRate / (1 + (passes + 1) * self.learningRateDecay)
   until self.maxIteration > 0 and passes >= self.maxIteration
   print(('# stopped after %d passes, as maxIteration asks, at a mean loss of %s'):format(passes, loss))
end
