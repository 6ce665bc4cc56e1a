-- What users of the 2016 packages reported, by repository and number.

require 'cltorch'
local compare = require 'cltorch.test.compare'
local passes = require('spec.runtime.support').passes

local T, D = torch.ClTensor, torch.DoubleTensor

describe('a tensor', function()
   it('sorts (neuralconvo 14)', function()
      local values, indices = T{3, 1, 2}:sort(1, true)
      compare(values, D{3, 2, 1})
      compare(indices, D{1, 3, 2})
   end)

   it('has a deviation and a variance (distro-cl 27)', function()
      compare(D{T{1, 2, 3, 4}:std(), T{1, 2, 3, 4}:var()}, D{1.29099, 1.66667})
   end)

   it("draws what the CPU draws from a seed (cltorch 33)", function()
      torch.manualSeed(123)
      local drawn = T(3):uniform()
      torch.manualSeed(123)
      compare(drawn, D(3):uniform())
   end)

   it('holds floats (cltorch 17)', function()
      assert.are.equal(2^24, D{2^24 + 1}:cl()[1])
   end)

   it('has a data() that tells shared memory, and is no pointer (rnn 41)', function()
      local x = T(4):zero()
      assert.is_not_nil(x:cdata())
      assert.is_true(x:data() == x:view(2, 2):data() and x:data() == x:storage():data())
      assert.is_true(x:data() ~= x:clone():data() and x:data() ~= x:narrow(1, 2, 1):data())
      assert.are.equal(torch.pointer(x:storage():data()), torch.pointer(x:view(2, 2):storage():data()))
      assert.has_error(function() return x:data()[0] end)
      assert.has_error(function() require('ffi').fill(x:data(), 4) end)
      assert.is_nil(T():data())
   end)

   it('keeps its shape when a flat one is added (neural-style 44)', function()
      compare(T(2, 2):fill(1):addcdiv(2, T{1, 2, 3, 4}, T(4):fill(2)), D{{2, 3}, {4, 5}})
   end)

   it('is not read by a product with beta 0 (char-rnn 38)', function()
      local c = T(1, 1):fill(0 / 0)
      compare(c:addmm(0, c, 1, T{{2}}, T{{3}}), D{{6}})
   end)

   it('sums rows longer than a work-group (cltorch 60, 75)', function()
      compare(T(1, 2536):fill(1):sum(2), D{{2536}})
      assert.are.equal(1000, T(1000):fill(1):sum())
   end)

   it('adds and multiplies (distro-cl 19, torch-rnn 86)', function()
      compare(T{1, 2} + 1, D{2, 3})
      compare(torch.mm(T{{1, 2}}, T{{3}, {4}}), D{{11}})
   end)

   it('lets go of its memory on set() (cltorch 64)', function()
      collectgarbage()
      local x, before = T(), cltorch.memoryStats().inUse
      for _ = 1, 20 do
         x:resize(2^20)[1] = 1
         x:set()
      end
      assert.is_true(cltorch.memoryStats().inUse <= before)
   end)

   it('is freed when garbage fills the device (neural-style 404)', function()
      passes('CLTORCH_MEMORY_LIMIT=16MiB', function()
         for _ = 1, 2000 do torch.ClTensor(2^18):fill(1) end
         assert(torch.ClTensor(2^18):fill(1):sum() == 2^18)
      end)
   end)

   it('leaves the process no larger after many products (cltorch 5)', function()
      if jit.os ~= 'Linux' then return pending "the process's size is read from /proc" end
      passes('', function()
         local a, c = torch.ClTensor(8, 8):fill(1), torch.ClTensor(8, 8)
         local function kibAfterProducts()
            for _ = 1, 1e5 do c:mm(a, a) end
            assert(c:sum() == 512)
            return tonumber(io.open('/proc/self/status'):read('*a'):match 'VmRSS:%s*(%d+)')
         end
         -- The driver's queue may grow once, by some megabytes; a leak grows in every round.
         local size, leastGrowth = kibAfterProducts(), math.huge
         for _ = 1, 3 do
            local now = kibAfterProducts()
            size, leastGrowth = now, math.min(leastGrowth, now - size)
         end
         assert(leastGrowth < 2048, leastGrowth .. ' KiB more after each round')
      end)
   end)

   it('that is too large says so, and the device stays usable (neural-style 158)', function()
      assert.error_matches(function() return T(2^40):zero() end, 'memory')
      compare(T{1}:add(1), D{2})
   end)
end)

describe('a file of the 2016 cltorch', function()
   for file, format in pairs{['tensors.t7'] = 'binary', ['tensors-ascii.t7'] = 'ascii'} do
      it('loads with its sharing, from ' .. format, function()
         local saved = torch.load('spec/fixtures/checkpoints/' .. file, format)
         local matrix = torch.range(1, 12):view(3, 4)
         assert.are.equal('torch.ClTensor', torch.type(saved.matrix))
         compare(saved.matrix, matrix)
         compare(saved.columns, matrix:narrow(2, 2, 2):t())
         assert.are.equal(0, saved.empty:nElement())
         saved.storage[2] = 50
         assert.are.same({50, 50}, {saved.matrix[1][2], saved.columns[1][1]})
         compare(saved.empty:resize(3):fill(2), D{2, 2, 2})
      end)
   end
end)
