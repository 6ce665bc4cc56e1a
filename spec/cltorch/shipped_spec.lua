require 'cltorch'
local runner = require 'cltorch.test.runner'
local compare = require 'cltorch.test.compare'
local support = require 'spec.runtime.support'

-- The kernels that have a shape of their own on a GPU.
local LINES = "{'cumsum', 'sort', 'topk', 'mode', 'indexAdd', 'indexCopy', 'scatter', 'gather', 'bad_index'}"

local function passes(before, names)
   local status, output = support.run(before, '-e', ('require "cltorch"; cltorch.test(%s); os.exit(0)'):format(names))
   assert(status == 0 and output:find ' passed, 0 failed', output)
   return output
end

describe('cltorch.test', function()
   it('passes', function()
      local output = passes('', '')
      assert.is_true(tonumber(output:match '(%d+) passed') > 140)
      if not output:find ', 0 skipped' then pending('but for:' .. output:gsub('[^\n]* ok\n', '')) end
   end)

   it("passes with a GPU's kernels", function()
      assert.matches('9 passed', passes('CLTORCH_PROFILE=gpu CLTORCH_SPECIALISE=never', LINES))
   end)

   it('names a test that does not exist, and those that do', function()
      assert.error_matches(function() cltorch.test{'sort', 'srot'} end, "no test named 'srot'.* cumsum ")
   end)

   it('runs every case, then raises with the failures, and leaves the generator as it was', function()
      local ran, write = false, stub(io, 'write')
      finally(function() write:revert() end)
      torch.manualSeed(3)
      local next = torch.uniform()
      torch.manualSeed(3)
      assert.error_matches(function()
         local cases = {
            {name = 'wrong', run = function() compare(torch.ClTensor{1, 2}, torch.DoubleTensor{1, 3}) end},
            {name = 'right', run = function() ran = torch.uniform() end},
         }
         runner.run('demo', function() return cases end)
      end, '1 of 2 tests failed\nwrong: the result has 2 as element 2 of 2, and should have 3')
      assert.is_number(ran)
      assert.are.equal(next, torch.uniform())
   end)

   it('tells NaN, infinities and shapes apart', function()
      local D = torch.DoubleTensor
      for _, pair in ipairs{{0 / 0, 1}, {1, 0 / 0}, {1e300, 1 / 0}, {D{1, 2}, D{{1, 2}}}, {D{1}, 1}, {true, false}} do
         assert.has_error(function() compare(pair[1], pair[2]) end)
      end
   end)
end)
