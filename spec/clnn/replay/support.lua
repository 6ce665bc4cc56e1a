-- Shared by the specs of replay.

local budget = require 'clnn.replay.budget'

local support = setmetatable({WIDTH = 6}, {__index = require 'spec.clnn.support'})
require 'nngraph'

-- A module of a script's own, which counts its calls.
local Counter, parent = torch.class('ReplaySpecCounter', 'nn.Module')
function Counter:__init()
   parent.__init(self)
   self.calls = 0
end
function Counter:updateOutput(input)
   self.calls = self.calls + 1
   return self.output:add(input, self.calls / 100)
end
function Counter:updateGradInput(_, gradOutput) return self.gradInput:set(gradOutput) end
support.counter = Counter.new

function support.fill(container, ...)
   for _, module in ipairs{...} do container:add(module) end
   return container
end

function support.chain(...) return support.fill(nn.Sequential(), ...) end
function support.branches(...) return support.fill(nn.ConcatTable(), ...) end
function support.linear() return nn.Linear(support.WIDTH, support.WIDTH) end
function support.batch() return torch.ClTensor(3, support.WIDTH):uniform() end

function support.replaysOf(action) return support.cost(action).replays end

function support.warmedUp(network, input)
   for _ = 1, 15 do network:backward(input, network:forward(input)) end
   return network
end

--- Appends host copies of the tensors in a value to a list.
function support.note(seen, value)
   if torch.isTensor(value) then
      table.insert(seen, value:nElement() > 0 and value:float() or torch.FloatTensor{0})
   elseif type(value) == 'table' then
      for _, item in ipairs(value) do support.note(seen, item) end
   end
end

-- The default mode, with a budget that runs out and comes back at any moment.
local function runRationed(run)
   local isLeft, state = budget.isLeft, 1
   function budget.isLeft()
      state = state * 48271 % (2 ^ 31 - 1)
      return state % 3 > 0
   end
   local hasRun, seen = pcall(run, true)
   budget.isLeft = isLeft
   return assert(hasRun, seen) and seen
end

--- Runs `script(seen)` in each mode of replay, and compares all that it notes. Gives the number of replays.
function support.compare(script)
   local assert = require 'luassert'
   local function run(mode)
      local seen = {}
      clnn.setReplay(mode)
      torch.manualSeed(1)
      cltorch.manualSeedAll(1)
      return seen, support.replaysOf(function() script(seen) end)
   end
   local wanted, replays = run(false)
   assert.equal(0, replays)
   local rationed, checked = runRationed(run), run 'check'
   local replayed, count = run 'always'
   for _, got in ipairs{rationed, checked, replayed} do
      assert.equal(#wanted, #got)
      for i, tensor in ipairs(wanted) do
         assert.same(tensor:size():totable(), got[i]:size():totable())
         support.near(tensor, got[i], 0)
      end
   end
   return count
end

return support
