require 'cltorch'
local compare = require 'cltorch.test.compare'

local T, D, L = torch.ClTensor, torch.DoubleTensor, torch.LongTensor

describe('results', function()
   it('may be host tensors, for indices and masks', function()
      local x, values, indices, mask = T{{3, 0, 2}}, T(), L(), torch.ByteTensor()
      torch.sort(values, indices, x, 2)
      compare(indices, D{{2, 3, 1}})
      compare(x.nonzero(indices, x), D{{1, 1}, {1, 3}})
      compare(x.gt(mask, x, 2), D{{1, 0, 0}})
      compare(x.multinomial(indices, T{0, 0, 1}, 2, true), D{3, 3})
   end)

   it('may be among the tensors that are joined', function()
      local x = T(8):resize(2):copy(D{1, 2})
      compare(torch.cat(x, {T{9}, T(), x, x}), D{9, 1, 2, 1, 2})
   end)

   it('are empty when a mask picks nothing', function()
      assert.are.equal(0, T{1, 2}:maskedSelect(T{0, 0}):dim())
      compare(T{1, 2}:maskedCopy(T{0, 0}, T()), D{1, 2})
   end)

   it('of repeated indices have the same bits every time', function()
      local index, values = T(999):random(3), T(999, 5):cauchy()
      local function sums() return T(3, 5):zero():indexAdd(1, index, values) end
      assert.is_true(sums():equal(sums()))
   end)

   it('of an infinite norm are the largest magnitudes', function()
      assert.are.equal(7, T{3, -7}:norm(math.huge))
      compare(T{{3, -7}, {1, 0}}:norm(math.huge, 2), D{{7}, {1}})
   end)

   it('of operators take a number on either side', function()
      compare((10 - 2 * T{1, 7}) % 3, D{2, 2})
   end)

   it('print as a point when they are one', function()
      assert.are.equal('3.5\n[torch.ClTensor of 0 dimensions]\n', tostring(T():sum(T{1, 2.5})))
   end)

   it('are ClTensors, or plain numbers, when that is the default type', function()
      local before = torch.getdefaulttensortype()
      finally(function() torch.setdefaulttensortype(before) end)
      torch.setdefaulttensortype 'torch.ClTensor'
      for _, number in ipairs{torch.uniform(), torch.random(5), torch.bernoulli(0.5), torch.sqrt(4)} do
         assert.is_number(number)
      end
      for _, tensor in ipairs{torch.rand(2), torch.randperm(4), torch.range(1, 3), torch.eye(2)} do
         assert.are.equal('torch.ClTensor', torch.type(tensor))
      end
   end)

   it('follow a torch.Generator that is passed', function()
      local function draw()
         local generator = torch.Generator()
         torch.manualSeed(generator, 4)
         return torch.cat{T(50):bernoulli(generator, 0.5), T():randperm(generator, 9), T():randn(generator, 3)}
      end
      assert.is_true(draw():equal(draw()))
   end)
end)

describe('indices past 2^24', function()
   local long = T{1}:expand(2^24 + 1)

   it('are refused where a ClTensor would have to hold them', function()
      for _, name in ipairs{'sort', 'topk', 'median', 'mode', 'nonzero'} do
         assert.error_matches(function() return long[name](long) end, 'past 2%^24')
      end
      assert.error_matches(function() return long:max(1) end, 'past 2%^24')
      assert.error_matches(function() return long:multinomial(1) end, 'past 2%^24')
      assert.error_matches(function() return T():randperm(2^24 + 1) end, 'past 2%^24')
   end)

   it('are exact in a LongTensor or a ClLongTensor', function()
      local x, last = T(2^24 + 5):zero(), 2^24 + 3
      x[last] = 7
      compare(x:index(1, L{last, last + 1}), D{7, 0})
      compare(x:gather(1, torch.ClLongTensor{last - 1, last}), D{0, 7})
      compare(select(2, torch.max(T(), torch.ClLongTensor(), x, 1)), D{last}, 0)
      compare(torch.nonzero(torch.ClLongTensor(), x), D{{last}}, 0)
      assert.equal(8, x:indexAdd(1, torch.ClLongTensor{last}, T{1})[last])
   end)

   it('are no obstacle to a mask', function()
      local x = T(2^24 + 5):zero()
      x[3], x[2^24 + 1], x[2^24 + 3] = 1, 2, 3
      compare(x:maskedSelect(x), D{1, 2, 3})
   end)
end)

describe('a mistake', function()
   it('in the shapes for LAPACK is refused before it gets there', function()
      local square, empty = torch.ClTensor(2, 2):fill(1), torch.ClTensor()
      assert.error_matches(function() square:ormqr(square[1], empty) end, 'ormqr: unsuitable .*2x2, 2, empty')
      assert.error_matches(function() square:gesv(torch.ClTensor(3, 3):fill(1)) end, 'gesv: unsuitable .*2x2, 3x3')
   end)

   local x = T{{1, 2, 3}, {4, 5, 6}}
   for message, mistake in pairs{
      ['index: index 3 is out of range: it must be from 1 to 2'] = function() return x:index(1, L{3}) end,
      ['gather: .*2x3 and 1x2 may differ only in dimension 1'] = function() return x:gather(1, L{{1, 1}}) end,
      ['indexAdd: the source must be of size 1x3, not 2x3'] = function() return x:indexAdd(1, L{1}, x) end,
      ['maskedFill: a mask of size 2 does not fit'] = function() return x:maskedFill(T{1, 0}, 0) end,
      ['picks 6 elements, and the source has only 1'] = function() return x:maskedCopy(x, T{1}) end,
      ['topk: k must be from 1 to 3, not 4'] = function() return x:topk(4) end,
      ['sort: dimension 3 is out of range'] = function() return x:sort(3) end,
      ['cat: inconsistent tensor size: 2x3 and 1x2'] = function() return torch.cat(x, T{{1, 2}}, 1) end,
      ['mean: the tensor is empty'] = function() return T():mean() end,
      ['range: steps of 0 do not lead'] = function() return x:range(1, 2, 0) end,
      ['weights must be finite, and not negative'] = function() return T{1, -1}:multinomial(1) end,
      ['needs 2 or more positive weights'] = function() return T{1, 0}:multinomial(2) end,
      ['bernoulli: the probability must be .*%(arguments: ClTensor 2x3, 2%)'] = function() return x:bernoulli(2) end,
      ['histc: the bins cannot span'] = function() return x:histc(4, 2, 1) end,
      ['mul: expected a number, or a point tensor'] = function() return x:mul(x) end,
      ['only tensors of an integer type'] = function() return x:cbitand(x) end,
      ['map: inconsistent tensor size'] = function() return x:map(T{1}, math.max) end,
      ['setRNGState: expected a ByteTensor'] = function() cltorch.setRNGState(torch.ByteTensor(16):fill(255)) end,
      ['setStream: there is no stream 99'] = function() cltorch.setStream(99) end,
   } do
      it('is explained, and changes nothing: ' .. message, function()
         assert.error_matches(mistake, message)
         compare(x, D{{1, 2, 3}, {4, 5, 6}})
      end)
   end
end)
