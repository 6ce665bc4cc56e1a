-- The right values of calls that docs/run/migrating.md lists, and of others of their kinds.
local support = require 'spec.clnn.support'

local NAN = 0 / 0

describe('at a large offset', function()
   for _, value in ipairs{1000.1, 123.68} do
      it(('a constant channel of %g is normalised to 0'):format(value), function()
         for _, case in ipairs{{nn.SpatialBatchNormalization, 32, 1, 32, 32}, {nn.BatchNormalization, 4096, 1}} do
            local output = case[1](1, 1e-5, 0.1, false):cl():forward(torch.ClTensor(unpack(case, 2)):fill(value))
            assert.equal(0, output:abs():max())
         end
      end)

      it(('a constant of %g has that mean, and no variance'):format(value), function()
         local x = torch.ClTensor(3, 32768):fill(value)
         assert.same({x[1][1], 0, 0}, {x:mean(), x:var(), x:std()})
         assert.same({x[1][1], 0, 0}, {x:mean(2):max(), x:var(2):max(), x:std(1):max()})
      end)
   end
end)

describe('at NaN, as on the CPU,', function()
   for name, case in pairs{
      ['ReLU in place'] = {nn.ReLU(true), NAN}, ['Threshold in place'] = {nn.Threshold(1, 0, true), NAN},
      ReLU6 = {nn.ReLU6(), 6}, HardTanh = {nn.HardTanh(), 1}, SoftShrink = {nn.SoftShrink(), 0},
   } do
      it(('%s gives %s'):format(name, case[2]), function()
         assert.equal(tostring(case[2]), tostring(case[1]:cl():forward(torch.ClTensor{NAN})[1]))
      end)
   end
end)

describe('a point tensor', function()
   it('keeps its value in a clone and in conversions', function()
      local point = torch.ClTensor():sum(torch.ClTensor{1, 2})
      assert.same({3, 3, 3}, {point:clone():s(), point:float()[1], point:clHalf()[1]})
   end)
end)

describe('apply on a strided host tensor', function()
   it('lets its function see what it has written', function()
      local y, calls = torch.DoubleTensor{{1, 2}, {3, 4}}:t(), 0
      y:apply(function(v)
         calls = calls + 1
         return calls == 2 and v + y[1][1] or v * 10
      end)
      assert.equal(13, y[1][2])
   end)
end)

describe('a file', function()
   it('loads although a storage was shrunk under its tensor', function()
      for _, tensor in ipairs{torch.ClTensor{1, 2, 3, 4}, torch._standalone and torch.FloatTensor{1, 2, 3, 4} or nil} do
         tensor:storage():resize(2)
         local loaded = torch.deserialize(torch.serialize{tensor = tensor, other = 5})
         assert.same({4, 2, 5}, {loaded.tensor:size(1), loaded.tensor:storage()[2], loaded.other})
      end
   end)
end)

describe('ClassNLLCriterion', function()
   it('takes the first of a longer target for a vector', function()
      assert.equal(2, nn.ClassNLLCriterion():cl():forward(torch.ClTensor{-1, -2, -3}, torch.ClTensor{2, 3}))
   end)
end)

describe('many random numbers at once', function()
   for _, name in ipairs{'uniform', 'normal'} do
      it(name .. " are the host's for a seed, and leave its generator where the host would", function()
         local function drawn(Tensor)
            torch.manualSeed(7)
            torch.normal() -- leaves half a pair behind
            local values = Tensor(100001)
            return values[name](values, 1, 2):double(), torch.normal()
         end
         local expected, expectedNext = drawn(torch.DoubleTensor)
         local got, gotNext = drawn(torch.ClTensor)
         assert.is_true(got:equal(expected:float():double()))
         assert.equal(expectedNext, gotNext)
      end)

      it(name .. ' can be drawn on the device, with nothing uploaded', function()
         cltorch.setDeviceRandom(true)
         finally(function() cltorch.setDeviceRandom(false) end)
         local x = torch.ClTensor(100000)
         assert.equal(0, support.cost(function() x[name](x, 1, 2) end).uploads)
         support.near(name == 'normal' and {1, 2} or {1.5, 12 ^ -0.5}, torch.Tensor{x:mean(), x:std()}, 0.02)
      end)
   end
end)
