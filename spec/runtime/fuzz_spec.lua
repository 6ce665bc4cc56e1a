local support = require 'spec.runtime.support'

describe('every entry point', function()
   it('answers generated arguments with a result or a string error', function()
      local status, output = support.run('CLTORCH_MEMORY_LIMIT=16MiB CLTORCH_SPECIALISE=never', 'spec/runtime/fuzz.lua')
      assert(status == 0 and output:find '^%d+ calls of %d%d%d functions, %d+ of them refused\n$', output)
   end)
end)
