-- The expected figures and texts are Torch7's, where these specs pass too.
require 'clnn'
require 'optim'
local support = require 'spec.standalone.support'

local itStandalone, failure = support.itStandalone, support.raised

describe('optim.ConfusionMatrix', function()
   local scores, targets = torch.Tensor{{3, 1, 2}, {0, 5, 1}, {0, 1, 2}, {1, 2, 0}}, torch.Tensor{1, 1, 1, 2}
   local counts = {{1, 1, 1}, {0, 1, 0}, {0, 0, 0}}

   it('counts scores and classes, singly or in batches, from the host or the device', function()
      for _, typeName in ipairs{'torch.DoubleTensor', 'torch.ClTensor'} do
         local given, wanted = scores:type(typeName), targets:type(typeName)
         local oneHot = torch.eye(3):index(1, targets:long()):type(typeName)
         for _, fill in ipairs{
            function(matrix) matrix:batchAdd(given, wanted) end,
            function(matrix) matrix:batchAdd(given, oneHot) end,
            function(matrix) matrix:batchAdd(select(2, given:max(2)), wanted:view(4, 1)) end,
            function(matrix) for i = 1, 4 do matrix:add(given[i], wanted[i]) end end,
         } do
            local matrix = optim.ConfusionMatrix(3)
            fill(matrix)
            assert.same(counts, matrix.mat:totable())
         end
      end
   end)

   it('prints its rates, leaving out a class that was never a target', function()
      local matrix = optim.ConfusionMatrix{'cat', 'dog', 'eel'}
      matrix:batchAdd(scores, targets)
      assert.equal(table.concat({
         'ConfusionMatrix:',
         '[[       1       1       1]   33.333% \t[class: cat]',
         ' [       0       1       0]   100.000% \t[class: dog]',
         ' [       0       0       0]]  nan% \t[class: eel]',
         ' + average row correct: 66.666667163372% ',
         ' + average ...: 41.666667163372% ',
         ' + global correct: 50%',
      }, '\n'), (tostring(matrix):gsub('average [^\n]*: 41', 'average ...: 41')))
      matrix:zero()
      assert.same({0, 0}, {matrix.mat:sum(), matrix.totalValid})
   end)

   itStandalone('refuses a batch with a class out of range, and counts none of it', function()
      local matrix = optim.ConfusionMatrix(3)
      assert.matches('target 4 is out of range', failure(matrix.batchAdd, matrix, scores, torch.Tensor{1, 1, 1, 4}))
      assert.equal(0, matrix.mat:sum())
   end)

   it('skips a target of 0', function()
      local matrix = optim.ConfusionMatrix(3)
      matrix:batchAdd(torch.Tensor{1, 2, 3}, torch.Tensor{1, 0, 2})
      matrix:add(2, 0)
      assert.same({{1, 0, 0}, {0, 0, 1}, {0, 0, 0}}, matrix.mat:totable())
   end)

   it('gives the rates of false rejection and acceptance', function()
      local matrix = optim.ConfusionMatrix(3)
      matrix.mat:copy(torch.Tensor{{3, 1, 0}, {0, 0, 0}, {1, 3, 4}})
      local rates = {matrix:farFrr()}
      for i, vector in ipairs(rates) do rates[i] = vector:totable() end
      assert.same({{0.25, -1, 0.5}, {0.125, -1, 0}, {0.25, 0.5}, {0.125, 0}}, rates)
   end)
end)

describe('optim.Logger', function()
   it('writes columns that are named beforehand or by the first row', function()
      local folder = support.newFolder()
      finally(function() paths.rmall(folder, 'yes') end)
      local named, keyed = optim.Logger(folder .. '/new/named.log'), optim.Logger(folder .. '/keyed.log')
      named:setNames{'train', 'test'}
      named:add{1, -2.5}
      named:style{'-', '-'}
      keyed:add{loss = 30}
      keyed:add{loss = 'none'}
      assert.equal('train\ttest\t\n 1.0000e+00\t-2.5000e+00\t\n', support.read(folder .. '/new/named.log'))
      assert.equal('loss\t\n 3.0000e+01\t\nnone\t\n', support.read(folder .. '/keyed.log'))
      assert.same({loss = {30, 'none'}}, keyed.symbols)
   end)

   itStandalone('draws a chart, whatever the names hold', function()
      local folder = support.newFolder()
      finally(function() paths.rmall(folder, 'yes') end)
      local logger = optim.Logger(folder .. "/it's `a` log")
      for i = 1, 3 do logger:add{["don't `stop`"] = i} end
      logger:style{["don't `stop`"] = '-'}
      logger:display(false)
      logger:plot()
      require 'companions.image.updates'.flushAll()
      assert.matches("don't `stop`", support.read(folder .. "/it's `a` log.eps"), 1, true)
   end)
end)

describe('nn.StochasticGradient', function()
   it('trains a network on the device', function()
      torch.manualSeed(3)
      local net, dataset = nn.Sequential():add(nn.Linear(2, 3)):add(nn.Tanh()):add(nn.Linear(3, 1)):cl(), {}
      for i = 1, 5 do dataset[i] = {torch.ClTensor{i / 5, 1}, torch.ClTensor{i % 2}} end
      function dataset.size() return 5 end
      local trainer, losses, seen = nn.StochasticGradient(net, nn.MSECriterion():cl()), {}, 0
      trainer.learningRate, trainer.learningRateDecay, trainer.maxIteration = 0.1, 0.5, 3
      function trainer.hookExample() seen = seen + 1 end
      function trainer.hookIteration(_, pass, loss) losses[pass] = loss end
      support.quietly(trainer.train, trainer, dataset)
      assert.same({15, 3}, {seen, #losses})
      for pass, loss in ipairs{0.459990, 0.336282, 0.306693} do assert.near(loss, losses[pass], 1e-5) end
   end)
end)

describe('a slip', function()
   itStandalone('in building a network is named', function()
      assert.matches('write nn.Tanh%(%)', failure(function() nn.Sequential():add(nn.Tanh) end))
      assert.matches('nn.Linear: needs the sizes', failure(nn.Linear, 3))
   end)

   itStandalone("in an optimiser's function is named", function()
      assert.matches('the loss and then its gradient', failure(optim.adam, function() return 1 end, torch.ones(2)))
   end)
end)
