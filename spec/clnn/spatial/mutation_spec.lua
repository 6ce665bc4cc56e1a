-- These operations take so many numbers that random arguments seldom pass the first check. So this starts from the
-- valid calls of clnn.test's cases, and spoils one or two arguments. Under Oclgrind it also finds stray accesses.

require 'clnn'
local Trial = require 'clnn.test.trial'
local check = require 'clnn.test.check'
local direct = require 'clnn.test.direct'

local ROUNDS = 25
local NUMBERS = {0, 1, 2, 3, 4, 5, 9, -1, -3, 2^28 + 1, 2^31 - 1, 2^32 + 2, -2^31, 2^52, 1 / 0, 0 / 0}

local function pick(list) return list[torch.random(#list)] end

local function spoil(value)
   if type(value) == 'number' then return pick(NUMBERS) end
   if not torch.isTensor(value) or value:dim() == 0 then return value end
   local dim = torch.random(value:dim())
   return pick{
      value.new(), value:narrow(dim, 1, 1), value:transpose(1, dim), value:unfold(dim, 1, 1),
      value:dim() > 1 and value[1] or value, value:fill(pick(NUMBERS)),
   }
end

local function copied(call)
   local arguments = {}
   for i = 1, call.n do arguments[i] = torch.isTensor(call[i]) and call[i]:clone() or call[i] end
   return arguments
end

local function callsOf(case)
   local THNN, originals, calls = torch.ClTensor.THNN, {}, {}
   for name, action in pairs(THNN) do
      originals[name] = action
      THNN[name] = function(...)
         calls[#calls + 1] = {name = name, n = select('#', ...), ...}
         return action(...)
      end
   end
   local build = case.direct and function() return direct(case.direct) end or check.builder(case)
   local floats = {element = require('clcore.elements').named.Float}
   local ran, problem = pcall(function() Trial.new(case, build, floats):run() end)
   for name, action in pairs(originals) do THNN[name] = action end
   assert(ran, problem)
   return calls
end

describe('spoilt calls', function()
   for _, group in ipairs{'convolutions', 'pooling', 'resampling'} do
      it('of ' .. group .. ' work or are refused', function()
         torch.manualSeed(1)
         local worked, refused = 0, 0
         for _, case in ipairs(require('clnn.test.cases.' .. group)) do
            for _, call in ipairs(callsOf(pick(check.variants(case)))) do
               for _ = 1, ROUNDS do
                  local arguments = copied(call)
                  for _ = 1, torch.random(2) do
                     local slot = torch.random(call.n)
                     arguments[slot] = spoil(arguments[slot])
                  end
                  local done, message = pcall(torch.ClTensor.THNN[call.name], unpack(arguments, 1, call.n))
                  local settled, late = pcall(cltorch.synchronize)
                  assert.is_true(done or not message:find('internal error'), message)
                  assert.is_true(settled or late:find('out of range') ~= nil, late)
                  worked, refused = worked + (done and 1 or 0), refused + (done and 0 or 1)
               end
            end
         end
         assert.is_true(worked > 50 and refused > 50)
      end)
   end
end)
