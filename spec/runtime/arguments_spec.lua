require 'cltorch'
local support = require 'spec.runtime.support'

local T = torch.ClTensor

describe('arguments', function()
   it('may be strings that spell numbers, as in Torch7', function()
      local x = T{{'1', ' 2.5'}, {'-3e1', '4\r'}}
      assert.same({{1, 2.5}, {-30, 4}}, x:totable())
      assert.same({{-60, 8}}, x:narrow('1', '2', 1):mul('2'):totable())
      assert.equal(2.5, x[{'1', '2'}])
      assert.error_matches(function() return T{'1', 'two'} end, "expected a number, not 'two'")
      assert.error_matches(function() x:mul('two') end, 'invalid arguments')
   end)

   it('are shown in errors with all the digits of an integer', function()
      assert.error_matches(function() T(3):narrow(1, 20000001, 1) end, 'ClTensor 3, 1, 20000001, 1')
   end)

   it('end the sizes at a zero, which leaves a tensor of those sizes as it is', function()
      assert.same({{1, 3}, {2, 4}}, T{{1, 2}, {3, 4}}:t():resize(2, 2, 0):totable())
   end)

   it('may be two results in one storage that has to grow for them', function()
      local storage = torch.ClStorage(1)
      local values, indices = T(storage, 1, 1), T(storage, 3, 1)
      torch.max(values, indices, T{{1, 5}, {7, 2}}, 2)
      assert.same({5, 7, 2, 1}, storage:totable())
   end)

   it('are refused if the indexed tensor is among its own indices', function()
      support.passes('timeout 60', function()
         local x = torch.ClTensor(3, 3)
         for _, key in ipairs{{x}, {1, {x}}, {{1, x}}} do
            assert(select(2, pcall(function() return x[key] end)):find 'expected a number, not ClTensor 3x3')
            assert(not pcall(function() x[key] = 1 end))
         end
      end)
   end)

   it('are refused if they are tables that hold themselves, or share rows past all memory', function()
      support.passes('timeout 60', function()
         local cycle, row, square = {}, {}, {}
         cycle[1], cycle[2] = cycle, cycle
         for i = 1, 2 ^ 17 do row[i], square[i] = i, row end
         assert(select(2, pcall(torch.ClTensor, cycle)):find 'nested too deeply')
         assert(select(2, pcall(torch.ClTensor, square)):find 'the table is too large')
         assert(torch.ClTensor{row, row}[{2, 5}] == 5)
      end)
   end)
end)
