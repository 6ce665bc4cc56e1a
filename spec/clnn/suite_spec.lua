local support = require 'spec.clnn.support'

describe('clnn.test', function()
   it('passes, and reaches every operation', function()
      local unreached = {}
      for name, operation in pairs(torch.ClTensor.THNN) do unreached[operation] = name end
      debug.sethook(function() unreached[debug.getinfo(2, 'f').func] = nil end, 'c')
      local ran, passed, skipped = pcall(support.quietly, clnn.test)
      debug.sethook()
      assert(ran, passed)
      assert.is_true(passed > 80)
      assert.are.equal(0, skipped)

      local names = {}
      for _, name in pairs(unreached) do names[#names + 1] = name end
      table.sort(names)
      assert.are.same({}, names)
   end)

   it('takes names, also as nn.testcl', function()
      assert.are.equal(2, (support.quietly(nn.testcl, {'Tanh', 'MSECriterion'})))
      assert.matches("no test named 'Tahn'", support.raised(clnn.test, 'Tahn'))
   end)

   it('fails on a record that the CPU contradicts, and on a constructor that raises', function()
      local check = require 'clnn.test.check'
      local case = {name = 'Abs', input = {3}, noDifferences = true, direct = require('clnn.test.calls').direct('Abs',
         require('clnn.test.calls').plain '')}
      local record = check.digests(require('clnn.test.trial').new(case, nn.Abs):run())
      assert.is_nil(check.run(case, record))

      case.build = function() error 'broken constructor' end
      assert.matches('broken constructor', support.raised(check.run, case, record))

      case.build, case.direct, record[1][2] = nil, nil, 2 * record[1][2]
      assert.matches('recorded.*output has', support.raised(check.run, case, record))
   end)

   it('notices a layer that is a little wrong', function()
      local THNN = torch.ClTensor.THNN
      local right = THNN.Tanh_updateGradInput
      finally(function() THNN.Tanh_updateGradInput = right end)
      function THNN.Tanh_updateGradInput(input, gradOutput, gradInput, output)
         right(input, gradOutput, gradInput, output)
         gradInput:narrow(1, 1, 1):add(0.01)
      end
      assert.matches('Tanh: .*gradInput has', support.raised(support.quietly, clnn.test, 'Tanh'))
   end)
end)
