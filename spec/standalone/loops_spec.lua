-- The host's loops that work in blocks, at sizes on both sides of a block's end. The values are small whole numbers, so
-- every order of adding gives the same result.
local torch = require 'cltorch.torch'

local function wholeNumbers(class, ...) return torch[class](...):random(19):add(-10) end

for _, class in ipairs{'FloatTensor', 'DoubleTensor'} do
   describe('on a ' .. class, function()
      before_each(function() torch.manualSeed(1) end)

      it('addmv agrees with a plain loop, by rows and by columns', function()
         for _, rows in ipairs{1, 3, 4, 5, 11} do
            for _, columns in ipairs{1, 4, 7, 8, 9, 27} do
               local byRows = wholeNumbers(class, rows, columns + 2):narrow(2, 2, columns)
               local byColumns = wholeNumbers(class, columns, rows + 2):narrow(2, 2, rows):t()
               for _, matrix in ipairs{byRows, byColumns} do
                  local vector, sums = wholeNumbers(class, columns, 2):select(2, 2), wholeNumbers(class, rows)
                  local expected = sums:totable()
                  for i = 1, rows do
                     for j = 1, columns do expected[i] = expected[i] + 3 * matrix[i][j] * vector[j] end
                  end
                  assert.same(expected, sums:addmv(3, matrix, vector):totable())
               end
            end
         end
      end)

      it('min and max find the first extreme, or the first NaN, anywhere in a long line', function()
         for _, at in ipairs{1, 512, 513, 1024, 1999} do
            for _, case in ipairs{{'max', 10}, {'min', -10}, {'max', 0 / 0}, {'min', 0 / 0}} do
               local line = wholeNumbers(class, 2000)
               line[at], line[2000] = case[2], case[2]
               local value, position = line[case[1]](line, 1)
               assert.same({tostring(case[2]), at}, {tostring(value[1]), position[1]})
            end
         end
      end)

      it('map pairs elements in order, whether or not the tensors are contiguous', function()
         local y = torch[class]{{1, 2}, {3, 4}}
         local function add(a, b) return a + b end
         assert.same({{2, 4}, {6, 8}}, y:clone():map(y, add):totable())
         assert.same({{2, 5}, {5, 8}}, y:clone():map(y:t(), add):totable())
      end)
   end)
end
