require 'cltorch.torch'
local support = require 'spec.standalone.support'

describe('printing as Torch7 does', function()
   for _, case in ipairs(require('spec.standalone.recorded').printed) do
      it(case[1], function()
         assert.equal(table.concat(case[2], '\n') .. '\n', tostring(support.evaluate(case[1])))
      end)
   end
end)
