local budget = require 'clnn.replay.budget'
local passes = require('spec.runtime.support').passes
local support = require 'spec.clnn.replay.support'

local function newNetwork() return support.chain(support.linear(), nn.Tanh(), support.linear(), nn.Tanh()):cl() end

local function replaysIn(network)
   return support.replaysOf(function() support.warmedUp(network, support.batch()) end)
end

describe("replay's budget", function()
   local isLeft = budget.isLeft
   after_each(function()
      budget.isLeft = isLeft
      clnn.setReplay 'always'
   end)

   it('holds back only the networks that have no capture yet', function()
      local captured, new = newNetwork(), newNetwork():add(nn.Sigmoid():cl())
      assert.is_true(replaysIn(captured) > 0)
      function budget.isLeft() return false end
      assert.same({30, 0}, {replaysIn(captured), replaysIn(new)})
      budget.isLeft = isLeft
      assert.is_true(replaysIn(new) > 0)
   end)

   it('leaves other networks alone while one that it holds back is running or suspended', function()
      local captured, yielder = newNetwork(), nn.Module()
      function yielder.updateOutput() return coroutine.yield() end
      replaysIn(captured)
      function budget.isLeft() return false end
      local suspended = support.chain(nn.Tanh():cl(), yielder)
      coroutine.wrap(function() suspended:forward(support.batch()) end)()
      assert.equal(30, replaysIn(captured))
      assert.is_true(replaysIn(support.chain(captured, nn.Tanh():cl())) > 0)
   end)

   it('is spent on work, and grows with the clock and with replays', function()
      passes('CLTORCH_REPLAY=1', function()
         local internal, clock = require('cltorch_native').internal, 0
         function internal.seconds() return clock end
         package.loaded['clnn.replay.budget'] = nil
         local own = require 'clnn.replay.budget'
         local function wait(seconds) clock = clock + seconds end
         assert(own.isLeft())
         own.spendOn(wait, 0.1)
         wait(9)
         assert(not own.isLeft())
         wait(1)
         assert(own.isLeft())
         own.spendOn(wait, 0.1)
         for _ = 1, 1000 do own.noteAttempt(100) end
         assert(not own.isLeft())
         for _ = 1, 1000 do own.noteAttempt(100) end
         assert(own.isLeft())
      end)
   end)

   it('lets a training loop be replayed by default', function()
      passes('CLTORCH_REPLAY=1', function()
         local network = nn.Sequential():add(nn.Linear(4, 4)):add(nn.Tanh()):add(nn.Linear(4, 4)):cl()
         local input, replays = torch.ClTensor(2, 4):zero(), 0
         for _ = 1, 1e6 do
            local before = cltorch.stats().replays
            network:backward(input, network:forward(input))
            replays = cltorch.stats().replays - before
            if replays == 2 then break end
         end
         assert(replays == 2)
      end)
   end)
end)
