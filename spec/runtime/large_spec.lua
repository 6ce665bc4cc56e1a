local support = require 'spec.support'

describe("a GPU's kernels for large tensors", function()
   it("give the host's values", function()
      local _, output =
         support.shell 'CLTORCH_PROFILE=gpu CLTORCH_SPECIALISE=always scripts/th spec/runtime/large_values.lua'
      assert.matches('all agree', output)
   end)
end)
