-- Layers of random geometries on the device, against values recorded from Torch7's CPU.

local support = require 'spec.clnn.support'
local check = require 'clnn.test.check'
local records = require 'spec.fixtures.recorded.geometries'

describe('random geometries of', function()
   for _, class in ipairs(support.byClass(require 'spec.clnn.spatial.geometries')) do
      support.needing(class.name)(class.name .. ' give what Torch7 gives', function()
         for _, case in ipairs(class) do assert.is_nil(check.run(case, records[case.key])) end
      end)
   end
end)
