require 'clnn'
local support = require 'spec.runtime.support'
local cost = require('spec.support').cost

describe('the queue', function()
   it('runs a chain of element-wise calls with several results as one launch', function()
      local x, y = torch.ClTensor{1, 2, 3}, torch.ClTensor(3)
      assert.equal(1, cost(function() y:add(x:mul(2):add(1), 1):cmul(x) end).launches)
      assert.same({{3, 5, 7}, {12, 30, 56}}, {x:totable(), y:totable()})
   end)

   it('fuses calls on the column ranges of one matrix', function()
      local gates = torch.ClTensor{{1, 2, 3, 4}, {5, 6, 7, 8}}
      local left, right = gates:narrow(2, 1, 2), gates:narrow(2, 3, 2)
      assert.equal(1, cost(function() right:add(left:neg()) end).launches)
      assert.same({{-1, -2, 2, 2}, {-5, -6, 2, 2}}, gates:totable())
   end)

   it('folds a fill or a bias copy into the product after it', function()
      local a, bias, out = torch.ClTensor{{1, 2}, {3, 4}}, torch.ClTensor{{10, 20}}, torch.ClTensor(2, 2)
      assert.equal(1, cost(function() out:zero():addmm(a, a) end).launches)
      assert.same({{7, 10}, {15, 22}}, out:totable())
      assert.equal(1, cost(function() out:copy(bias:expand(2, 2)):addmm(a, a) end).launches)
      assert.same({{17, 30}, {25, 42}}, out:totable())
   end)

   it('runs an activation inside the layer before it, and a map inside the sum after it', function()
      support.passes('CLTORCH_SPECIALISE=always', function()
         local function launches(work)
            work()
            local before = cltorch.stats().launches
            work()
            return cltorch.stats().launches - before
         end
         local layer, x = nn.SpatialConvolution(8, 16, 1, 1):cl(), torch.ClTensor(2, 8, 32, 32):uniform()
         local net = nn.Sequential():add(layer):add(nn.ReLU(true):cl())
         assert(launches(function() net:forward(x) end) == launches(function() layer:forward(x) end))
         assert(launches(function() x:abs():sum() end) == launches(function() x:sum() end))
      end)
   end)

   it('copies what is uploaded when the call is made', function()
      local batch = torch.FloatTensor(20000):fill(1)
      local first = batch:cl():mul(2)
      batch:fill(5)
      assert.equal(40000, first:sum())
   end)

   it('reads a small tensor once until it changes', function()
      local x = torch.ClTensor{1, 2, 3}:add(1)
      assert.equal(1, cost(function() assert.equal(9, x[1] + x[2] + x[3]) end).readbacks)
      x[2] = 10
      assert.same({2, 10, 4}, x:totable())
   end)

   it('does not wait to read a small tensor after writing single values, which are those on the device', function()
      local values = {0, 7, -3, 0.1, -2.5, 300, 2049.0001, 65520, 2 ^ 24 + 1, 2 ^ 40, 1e300, -1 / 0}
      for _, element in ipairs{'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', '', 'Double'} do
         local x = torch['Cl' .. element .. 'Tensor'](#values, 3):fill(1)
         local before = x:double()
         local known
         assert.equal(0, cost(function()
            for i, value in ipairs(values) do x[i][2] = value end
            x:select(2, 3):fill(x[2][2] + 1)
            x[4]:narrow(1, 1, 1):copy(torch.Tensor{5})
            known = x:double()
         end).readbacks)
         assert.same(x:clone():double():totable(), known:totable())
         assert.same({5, 8, 1}, {known[4][1], known[1][3], before:max()})
      end
   end)

   it('keeps an upload as it was when a value is then written', function()
      local x = torch.FloatTensor{1, 2, 3}:cl()
      local doubled = x * 2
      x[1] = 10
      assert.same({{10, 2, 3}, {2, 4, 6}}, {x:totable(), doubled:totable()})
   end)

   it('builds nothing for new scalars, sizes or offsets', function()
      support.passes('CLTORCH_SPECIALISE=always', function()
         local x = torch.ClTensor(100):zero()
         local function step(i) assert(x:narrow(1, i, i + 1):fill(i):mul(2):add(i):sum() == 3 * i * (i + 1)) end
         step(1)
         local compiled = cltorch.stats().compiled
         for i = 2, 40 do step(i) end
         assert(cltorch.stats().compiled == compiled)
      end)
   end)

   it('launches each call by itself with CLTORCH_FUSE=0', function()
      support.passes('CLTORCH_FUSE=0', function()
         assert(torch.ClTensor{1}:mul(2):add(1):neg()[1] == -3 and cltorch.stats().launches == 3)
      end)
   end)

   it('lets the process end cleanly with work queued and a build under way', function()
      for _, ending in ipairs{'', 'os.exit(0)'} do
         local work = [[require 'cltorch'
            local x = torch.ClTensor(2^19):fill(1)
            for i = 1, 300 do x:mul(0.5):add(i):sqrt(); x:view(512, -1):sum(1) end ]]
         assert.same({0, ''}, {support.run('', '-e', work .. ending)})
      end
   end)
end)

describe('a read', function()
   it('that overtakes unrelated products gives the latest values', function()
      local m, r = torch.ClTensor(1024, 1024):fill(1), torch.ClTensor(1024, 1024)
      local early, late, large = torch.ClTensor(3):fill(1), torch.ClTensor(3):fill(1), torch.ClTensor(1e5):fill(1)
      for round = 1, 3 do
         early:add(1)
         large:add(1)
         for _ = 1, 3 do r:mm(m, m) end
         late:add(r[1]:sub(1, 3))
         assert.same({1 + round, 1 + round, 1 + 1024 * round}, {early[1], large:float():max(), late[1]})
      end
   end)

   it('still reports an earlier bad index', function()
      local m, picked = torch.ClTensor(1024, 1024):fill(1), torch.ClTensor()
      picked:index(m, 1, torch.ClTensor{1}:add(5000))
      for _ = 1, 3 do m:mm(m, m) end
      assert.error_matches(function() return picked[1][1] end, '5001 is out of range')
   end)
end)
