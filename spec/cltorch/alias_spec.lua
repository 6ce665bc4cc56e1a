require 'cltorch'
local support = require 'spec.standalone.support'
local compare = require 'cltorch.test.compare'
local itStandalone = support.itStandalone -- Torch7's own draws are off by one.

local WEIGHTS = {{0.1, 0.1, 0.8}, {0.05, 0.4, 0.1, 0.35, 0.1}}

local function checkShares(Result, state, weights)
   local drawn = torch.multinomialAlias(Result(20000), state):double()
   local expected = torch.DoubleTensor(weights)
   compare(drawn:histc(#weights, 1, #weights) / 20000, expected / expected:sum(), 0.02)
end

describe('an alias table', function()
   before_each(function() torch.manualSeed(1) end)

   it('made on the CPU draws its weights on the device', function()
      for _, weights in ipairs(WEIGHTS) do
         local state = torch.multinomialAliasSetup(torch.DoubleTensor(weights))
         checkShares(torch.ClTensor, {state[1]:cl(), state[2]:cl()}, weights)
         checkShares(torch.LongTensor, {state[1], state[2]:cl()}, weights)
      end
   end)

   it("that counts from 0, as cutorch's does, draws its weights", function()
      checkShares(torch.ClTensor, {torch.ClLongTensor{2, 2, 0}, torch.ClTensor{0.3, 0.3, 1}}, {1, 1, 8})
      checkShares(torch.ClTensor, {torch.ClLongTensor{0, 0, 0}, torch.ClTensor{1, 0.3, 0.3}}, {8, 1, 1})
   end)

   itStandalone('that counts from 0 draws its weights on the host too', function()
      checkShares(torch.LongTensor, {torch.LongTensor{2, 2, 0}, torch.DoubleTensor{0.3, 0.3, 1}}, {1, 1, 8})
   end)

   itStandalone('draws its weights on the host, wherever it was made', function()
      for _, weights in ipairs{{5, 3, 0, 2}, {1}, unpack(WEIGHTS)} do
         checkShares(torch.LongTensor, torch.multinomialAliasSetup(torch.FloatTensor(weights)), weights)
         local state = torch.multinomialAliasSetup(torch.ClTensor(weights))
         checkShares(torch.LongTensor, {state[1]:long(), state[2]:double()}, weights)
      end
   end)

   it('is refused for weights that are no distribution', function()
      assert.matches('0 or more', support.raised(torch.multinomialAliasSetup, torch.ClTensor{1, -1, 3}))
   end)
end)

describe('an alias table in which each category is its own alias', function()
   local function draw(state) return torch.multinomialAlias(torch.ClTensor(200), state) end

   it('is refused if it holds plain weights, and serves once they have been set up', function()
      local state = {torch.ClTensor{1, 2, 3}, torch.ClTensor{0, 5, 0}}
      assert.error_matches(function() draw(state) end, 'plain weights')
      assert.equal(200, draw(torch.multinomialAliasSetup(state[2])):eq(2):sum())
   end)

   it('serves if all the chances are equal', function()
      assert.equal(3, draw{torch.ClTensor{1, 2, 3}, torch.ClTensor{1, 1, 1}}:max())
   end)
end)
