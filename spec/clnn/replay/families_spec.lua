local families = require 'spec.clnn.replay.families'
local passes = require('spec.runtime.support').passes
local support = require 'spec.clnn.replay.support'

describe('replay', function()
   after_each(function() clnn.setReplay 'always' end)

   for name in pairs(families.all) do
      if not families.needsProcess(name) then it('covers ' .. name, function() families.check(name) end) end
   end

   it("covers cudnn's and tbc's layers", function()
      passes('', function()
         require 'cudnn'
         local own = require 'spec.clnn.replay.families'
         for name in pairs(own.all) do
            if own.needsProcess(name) then own.check(name) end
         end
      end)
   end)

   it("covers a criterion's gradient", function()
      assert.is_true(support.compare(function(seen)
         local criterion = nn.MultiCriterion():add(nn.MSECriterion()):add(nn.AbsCriterion(), 0.5)
         criterion = nn.ParallelCriterion(true):add(criterion):add(nn.SmoothL1Criterion()):cl()
         for _ = 1, 6 do
            local input, target = {support.batch(), support.batch()}, support.batch()
            criterion:forward(input, target)
            support.note(seen, criterion:backward(input, target))
         end
      end) > 0)
   end)
end)
