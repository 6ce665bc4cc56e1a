local torch = require 'cltorch.torch'
local support = require 'spec.standalone.support'

describe('random numbers', function()
   for _, case in ipairs(require('spec.standalone.recorded').random) do
      it("are Torch7's for " .. case[1], function()
         torch.manualSeed(123)
         local values = {}
         for _, result in ipairs{support.evaluate(case[1])} do
            if type(result) == 'number' then result = torch.Tensor{result} end
            for _, value in ipairs(result:contiguous():view(-1):totable()) do values[#values + 1] = value end
         end
         values[#values + 1] = torch.random()
         assert.equal(#case[2], #values)
         for i, expected in ipairs(case[2]) do assert.near(expected, values[i], 1e-13 * math.abs(expected)) end
      end)
   end

   it('give the 10000th value that the C++ standard sets for mt19937', function()
      torch.manualSeed(5489)
      assert.equal(4123659995, torch.LongTensor(10000):random()[10000])
   end)

   it('take negative and wide seeds', function()
      torch.manualSeed(-1)
      assert.same({-1, 419326371}, {torch.initialSeed(), torch.random()})
      torch.manualSeed(2^40 + 5)
      assert.same({2^40 + 5, 953453411}, {torch.initialSeed(), torch.random()})
      local seed = torch.seed()
      assert.equal(seed, torch.initialSeed())
   end)

   it('go on from a saved state, in the middle of a normal pair', function()
      torch.manualSeed(7)
      torch.normal()
      local state = torch.getRNGState()
      local expected = {torch.normal(), torch.uniform()}
      torch.setRNGState(state)
      assert.same(expected, {torch.normal(), torch.uniform()})
      assert.equal(5048, state:nElement())
      support.raised(torch.setRNGState, torch.ByteTensor(5048):fill(255))
      support.raised(torch.setRNGState, torch.ByteTensor(3))
   end)

   it('come from separate generators, which can be saved', function()
      local generator = torch.Generator()
      torch.manualSeed(generator, 0)
      torch.manualSeed(0)
      assert.equal(2357136044, torch.random(generator))
      local copy = torch.deserialize(torch.serialize(generator))
      assert.same(torch.rand(generator, 3):totable(), torch.Tensor(3):uniform(copy):totable())
      assert.equal(2357136044, torch.random())
   end)

   it('refuse impossible parameters', function()
      support.raised(torch.bernoulli, 1.5)
      support.raised(torch.normal, 0, -1)
      support.raised(torch.geometric, 1)
      support.raised(torch.uniform, {})
      support.raised(torch.randperm, 0)
      support.raised(torch.multinomial, torch.Tensor{0, 0}, 1)
      support.raised(torch.multinomial, torch.Tensor{1, 1}, 3)
   end)
end)
