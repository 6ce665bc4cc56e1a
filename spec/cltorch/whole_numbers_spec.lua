require 'clnn'
local support = require 'spec.support'
local passes = require('spec.runtime.support').passes

local raised = support.raised
local L = torch.ClLongTensor

-- The same values, in a tensor that the host has no copy of.
local function unseen(tensor) return tensor:clone():mul(1) end

-- The error of a call, or else of the next read.
local function raisedByThen(action, ...)
   return raised(function(...)
      action(...)
      cltorch.synchronize()
   end, ...)
end

describe('integers mixed with floats', function()
   local IDS = {123456789, -987654321, 2^53 - 2}

   it('stay exact beside a comparison, in a result of integers', function()
      local ids = L(IDS)
      local mask = ids:gt(0)
      assert.same({IDS[1], 0, IDS[3]}, ids:clone():cmul(mask):totable())
      assert.same({IDS[1] + 1, IDS[2], IDS[3] + 1}, ids:clone():add(mask):totable())
      assert.same({IDS[1] - 3, IDS[2], IDS[3] - 3}, ids:clone():csub(3, mask):totable())
      assert.same({0, IDS[2], 0}, L():cmul(1 - mask, ids):totable())
      assert.same({IDS[1], 0, IDS[3]}, L(3):zero():addcmul(ids, mask):totable())
      assert.same({2^31 - 1}, torch.ClIntTensor{2^31 - 2}:add(torch.ClTensor{1}):totable())
      local hashes = L{2^62}:add(1)
      assert.equal(1, hashes:cmul(hashes:gt(0)):csub(2^62)[1])
   end)

   it('compare exactly', function()
      assert.same({0, 1, 0}, L{2^24 + 1, 2^24, 2}:eq(torch.ClTensor{2^24, 2^24, 2.5}):totable())
      assert.same({1, 1}, torch.ClTensor{2^24, 1.5}:lt(L{2^24 + 1, 2}):totable())
      assert.same({1}, torch.ClByteTensor{200}:gt(torch.ClCharTensor{1}):totable())
   end)

   it('still work in floats where those have fractions', function()
      assert.same({7, 2}, L{10, 5}:cmul(torch.ClTensor{0.7, 0.5}):totable())
      assert.same({1.5, 0}, torch.cmul(L{3, 4}, torch.ClTensor{0.5, 0}):totable())
   end)

   it('raise where floats would round them', function()
      local ids = L{123456789, 5}
      local mask = ids:gt(0)
      assert.matches('integer 123456789 is mixed with floats', raised(torch.cmul, ids, mask))
      assert.matches('would be rounded', raised(mask.cmul, mask, ids))
      assert.matches('would be rounded', raised(torch.cat, {ids, mask}, 1))
      assert.matches('would be rounded', raised(torch.cat, ids, mask, 1))
      assert.matches('would be rounded', raisedByThen(torch.add, unseen(ids), mask))
      assert.matches('would be rounded', raisedByThen(ids.add, ids, mask * 0.5))
   end)

   require('spec.support').itIf(cltorch.hasDoubles(), 'doubles')('give an exact inner product', function()
      local ids = L{123456789, 987654321}
      assert.equal(1111111110, ids:dot(ids:gt(0)))
   end)

   it('raise in an inner product on a device without doubles', function()
      passes('CLTORCH_DOUBLES=0', function()
         local large = torch.ClLongTensor{123456789, 987654321}
         assert(select(2, pcall(large.dot, large, large:gt(0))):find 'would be rounded')
         assert(large:cmul(large:gt(0))[2] == 987654321)
      end)
   end)
end)

describe('an index that may have been rounded', function()
   it('raises from 2^24 on, in floats', function()
      local data = torch.ClByteTensor(2^24 + 4):zero()
      data[2^24 + 1], data[2^24 - 1] = 1, 2
      local exact = torch.LongTensor{2^24 + 1}
      assert.equal(1, data:index(1, exact)[1])
      assert.equal(1, data:index(1, exact:clLong())[1])
      assert.equal(2, data:index(1, torch.ClTensor{2^24 - 1})[1])
      assert.equal(0, data:narrow(1, 1, 2^24):index(1, torch.ClTensor{2^24})[1])
      for _, rounded in ipairs{exact:cl(), exact:float(), unseen(exact:cl())} do
         assert.matches('index 16777216 may have been rounded', raisedByThen(data.index, data, 1, rounded))
      end
      local onHost = torch.ByteTensor(1):expand(2^24 + 4)
      assert.matches('may have been rounded', raisedByThen(onHost.index, onHost, 1, exact:cl()))
   end)

   local function scores() return torch.ClHalfTensor(1, 3000):zero() end
   local function line() return torch.ClTensor(3000):zero() end
   for name, use in pairs{
      gather = function(i) line():gather(1, i) end,
      scatter = function(i) line():scatter(1, i, 1) end,
      indexFill = function(i) line():indexFill(1, i, 1) end,
      indexAdd = function(i) line():indexAdd(1, i, torch.ClTensor{1}) end,
      indexCopy = function(i) line():indexCopy(1, i, torch.ClTensor{1}) end,
      LookupTable = function(i) nn.LookupTable(3000, 2):clHalf():forward(i) end,
      ClassNLLCriterion = function(i) nn.ClassNLLCriterion():clHalf():forward(scores(), i) end,
      MultiMarginCriterion = function(i) nn.MultiMarginCriterion():clHalf():forward(scores(), i) end,
      SparseLinear = function(i)
         nn.SparseLinear(3000, 2):clHalf():forward{torch.ClHalfTensor{{i[1], 1}}}
      end,
   } do
      it('raises from 2,048 on, in halves, in ' .. name, function()
         use(torch.ClHalfTensor{2047})
         cltorch.synchronize()
         assert.matches('index 2048 may have been rounded', raisedByThen(use, torch.ClHalfTensor{2049}))
      end)
   end
end)

describe('random(1, n)', function()
   it('is uniform for any n', function()
      torch.manualSeed(1)
      for _, n in ipairs{6, 3 * 2^20, 3 * 2^22} do
         local drawn = torch.ClTensor(120000):random(1, n):double()
         assert(drawn:min() >= 1 and drawn:max() <= n)
         assert.is_near(0.5, drawn:mean() / (n + 1), 0.005)
         for residue = 0, 5 do assert.is_near(1 / 6, (drawn % 6):eq(residue):double():mean(), 0.005) end
      end
   end)
end)

describe('integer division by zero', function()
   local classes = {L, torch.ClByteTensor, torch._standalone and torch.IntTensor or nil}

   it('raises at once for a number', function()
      for _, class in ipairs(classes) do
         local x = class{5, 6}
         for _, name in ipairs{'div', 'fmod', 'mod', 'remainder'} do
            assert.matches('integer division by 0', raised(x[name], x, 0))
         end
         assert.matches('integer division by 0', raised(function() return x / 0.5 end))
         assert.matches('integer division by 0', raised(function() return x % 0 end))
         assert.same({5, 6}, x:totable())
      end
   end)

   it('raises by the next read for a tensor', function()
      for _, class in ipairs(classes) do
         local x, divisors = class{5, 6}, unseen(class{2, 0})
         for _, name in ipairs{'cdiv', 'cfmod', 'cmod', 'cremainder'} do
            assert.matches('integer division by 0', raisedByThen(x[name], x:clone(), divisors))
         end
         assert.matches('integer division by 0', raisedByThen(x.addcdiv, x:clone(), x, divisors))
         assert.matches('integer division by 0', raisedByThen(x.cinv, divisors:clone()))
         assert.same({2, 2}, x:cdiv(unseen(class{2, 3})):totable())
      end
      local ids = L{5, 0}
      assert.matches('integer division by 0', raisedByThen(ids.cdiv, ids:clone(), ids:gt(0)))
      assert.matches('integer division by 0', raisedByThen(ids.pow, ids:clone(), -2))
      assert.matches('integer division by 0', raisedByThen(ids.cpow, ids:clone(), L{1, -1}))
      assert.matches('integer division by 0', raisedByThen(ids.div, ids:clone(), L():min(ids)))
      local many = L(50000):fill(3)
      many[49999] = 0
      assert.matches('integer division by 0', raisedByThen(torch.cdiv, many, many))
   end)

   it('costs no read, and leaves floats alone', function()
      local x = unseen(L{5, 6})
      assert.equal(0, support.cost(function() x:cdiv(x) end).readbacks)
      assert.equal(math.huge, torch.ClTensor{5}:div(0)[1])
   end)
end)

describe('BCECriterion', function()
   it('raises for an input outside 0 to 1', function()
      for _, class in ipairs{torch.ClTensor, torch.ClHalfTensor, torch._standalone and torch.DoubleTensor or nil} do
         local criterion, target = nn.BCECriterion():type(class.__typename), class{0, 1}
         assert.is_near(0, criterion:forward(unseen(class{0, 1}), target), 1e-6)
         for _, bad in ipairs{1.5, -0.25, 0 / 0} do
            assert.matches('must be from 0 to 1', raised(criterion.forward, criterion, class{0.5, bad}, target))
            assert.matches('must be from 0 to 1', raised(criterion.forward, criterion, unseen(class{0.5, bad}), target))
         end
      end
   end)
end)
