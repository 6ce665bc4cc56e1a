local support = require 'spec.standalone.support'

-- How far a product on the device is from the same one in double precision, relative to its size.
local function productError(m, n, k)
   local a, b = torch.FloatTensor(m, k):uniform(-1, 1), torch.FloatTensor(k, n):uniform(-1, 1)
   local expected = torch.mm(a:double(), b:double())
   return (torch.mm(a:cl(), b:cl()):double() - expected):norm() / expected:norm()
end

describe('cltorch.setMathMode', function()
   after_each(function() cltorch.setMathMode 'fp32' end)

   it('starts in fp32', function() assert.equal('fp32', cltorch.getMathMode()) end)

   for mode, tolerance in pairs{fp32 = 1e-6, portable = 1e-6, tf32 = 1e-3} do
      it('multiplies to the accuracy of ' .. mode, function()
         torch.manualSeed(1)
         cltorch.setMathMode(mode)
         assert.equal(mode, cltorch.getMathMode())
         assert.is_true(productError(320, 384, 256) < tolerance)
      end)
   end

   it('names the modes when given another, and keeps the one it had', function()
      cltorch.setMathMode 'tf32'
      assert.matches("'fp32', 'tf32' or 'portable', got 'half'", support.raised(cltorch.setMathMode, 'half'))
      assert.matches('setMathMode', support.raised(cltorch.setMathMode))
      assert.equal('tf32', cltorch.getMathMode())
   end)
end)

describe('cltorch.tune', function()
   local folder

   -- In a process of its own, with a cache that is not the user's, and limits that leave few candidates.
   local function run(code)
      local prelude = [[
         require 'cltorch'
         function inUse()
            local names = {}
            for _, candidate in ipairs(require('cltorch_native').internal.tileCandidates()) do
               if candidate.inUse then table.insert(names, candidate.tile) end
            end
            return table.concat(names, ' ')
         end
      ]]
      local settings = ('CLTORCH_CACHE_DIR=%s CLTORCH_PROFILE=gpu CLTORCH_WORK_GROUP_LIMIT=64 '):format(folder)
      local status, output = support.shell(settings .. support.luajit('-e', prelude .. code))
      assert(status == 0, output)
      return output
   end

   setup(function() folder = support.newFolder() end)
   teardown(function() support.shell('rm -r ' .. folder) end)

   it('refuses options that it does not have', function()
      assert.matches("no option 'quite'", support.raised(cltorch.tune, {quite = true}))
      assert.matches('expected a table', support.raised(cltorch.tune, true))
   end)

   if not torch._standalone then return pending('keeps its winners (starts processes of the standalone host)') end

   it('keeps its winners for later processes, until it is reset or the file is damaged', function()
      local untuned = run 'io.write(inUse())'
      local output = run 'local report = cltorch.tune() io.write(#report.rejected, " rejected, using ", inUse())'
      assert.matches('%[=+%] (%d+)/%1', output)
      assert.matches('product +convolution\nsmall +general%S+ +[%d.]+ +[%d.]+\n', output)
      local path, winners = output:match 'saved in ([^\n]+)\n0 rejected, using (.+)$'
      assert.equal(winners, run 'io.write(inUse())')

      -- Whatever won, the file is what decides, however an editor has saved it.
      local other = 'general-16x16x32-4x4x4'
      support.write(path, '\239\187\191# edited\r\n' .. other .. ' 2.5\r\nportable-1x1x1-1x1x1 9\r\n')
      assert.equal(other, run 'io.write(inUse())')
      assert.equal(untuned, run 'cltorch.tune{reset = true} io.write(inUse())')
      assert.equal(untuned, run 'io.write(inUse())')
      support.write(path, other .. ' nan\n\0\255')
      assert.equal(untuned, run 'io.write(inUse())')
   end)
end)
