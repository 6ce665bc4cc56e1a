-- A string that spells a number may stand for it, as when a script's option has the default '40'.
-- In Torch7, the runs on the host show that Torch7 takes each of these too.
require 'clnn'
require 'optim'
local compare = require 'cltorch.test.compare'
local evaluate = require 'cltorch.test.evaluate'

local function sample(class, ...)
   local tensor = torch[class](...)
   return tensor:copy(torch.range(1, tensor:nElement()):sin())
end

local function gradient(module, input, target)
   local output = module:type(input:type()):forward(input, target)
   return module:backward(input, target or output)
end

-- Each takes a matrix of 6 x 4, and `n`, which gives a number either as it is or as a string.
local CASES = {
   ['indexing a tensor'] = function(x, n) return x[n(2)] end,
   ['indexing a storage'] = function(x, n) return x:size()[n(2)] end,
   ['filling through a mask'] = function(x, n)
      x[x:gt(0)] = n(3)
      return x
   end,
   ['split and chunk'] = function(x, n) return x:split(n(4))[1]:chunk(n(2))[2] end,
   randperm = function(_, n) return torch.randperm(n(5)) end,
   multinomial = function(x, n) return torch.multinomial(x:abs(), n(2)) end,
   Padding = function(x, n) return gradient(nn.Padding(n(1), -2), x) end,
   Squeeze = function(x, n) return gradient(nn.Squeeze(n(2), n(2)), x:view(24, 1)) end,
   SpatialDropout = function(x, n) return gradient(nn.SpatialDropout(n(0.5)), x:view(6, 2, 2)) end,
   Concat = function(x, n) return gradient(nn.Concat(n(2)):add(nn.Tanh()):add(nn.Abs()), x) end,
   Parallel = function(x, n) return gradient(nn.Parallel(n(1), n(1)):add(nn.Tanh()):add(nn.Abs()), x:view(2, 12)) end,
   MultiMarginCriterion = function(x, n) return gradient(nn.MultiMarginCriterion(), x[1], n(2)) end,
   HingeEmbeddingCriterion = function(x, n) return gradient(nn.HingeEmbeddingCriterion(), x[1]:sub(1, 1), n(-1)) end,
   ['nn.tables.random'] = function(_, n) return nn.tables.random(n(12), 4, n(2)) end,
   ['optim.cg'] = function(x, n)
      return (optim.cg(function(y) return y:dot(y), y * 2 end, x:view(-1), {maxEval = n(3)}))
   end,
}

local function expectSame(case, class)
   local function run(n)
      torch.manualSeed(1)
      return case(sample(class, 6, 4), n)
   end
   compare(run(tostring), run(tonumber))
end

describe('a number in a string', function()
   for name, case in pairs(CASES) do
      it('serves in ' .. name, function()
         expectSame(case, 'DoubleTensor')
         expectSame(case, 'ClTensor')
      end)
   end

   it('serves for the whole numbers of every call that cltorch.test() makes', function()
      local way = {layout = 'contiguous', values = torch.ClTensor}
      for _, call in ipairs(require 'cltorch.test.operations') do
         local spelled, hasNumbers = evaluate.arguments(call, way), false
         for i, argument in ipairs(spelled) do
            if type(argument) == 'number' and argument % 1 == 0 then
               spelled[i], hasNumbers = tostring(argument), true
            end
         end
         if hasNumbers and not call.needsIntegers then
            local actual = evaluate.results(call, spelled, call.method)
            local expected = evaluate.results(call, evaluate.arguments(call, way), call.method)
            for i = 1, #expected do compare(actual[i], expected[i], 0, evaluate.describe(call)) end
         end
      end
   end)

   it('serves as a seed, a stream and a device', function()
      cltorch.manualSeed '7'
      assert.equal(7, cltorch.initialSeed())
      finally(cltorch.setDefaultStream)
      cltorch.reserveStreams '1'
      cltorch.setStream '1'
      assert.equal(1, cltorch.getStream())
      assert.same({1}, nn.DataParallelTable('1'):add(nn.Tanh():cl(), '1').gpuAssignments)
   end)

   it("serves as a recurrent layer's size", function()
      expectSame(function(x, n) return gradient(nn.ClLSTM(n(4), n(3)), x:view(2, 3, 4)) end, 'ClTensor')
   end)

   it('is told from other text', function()
      local x = sample('ClTensor', 6, 4)
      assert.is_nil(x.two)
      assert.error_matches(function() x:split 'two' end, 'split: expected a number from 1 up, not two')
      assert.error_matches(function() cltorch.manualSeed 'two' end, 'the seed must be a finite number, not two')
   end)
end)
