require 'cltorch'
local compare = require 'cltorch.test.compare'
local support = require 'spec.runtime.support'

local T, D = torch.ClTensor, torch.DoubleTensor

describe("a user's source", function()
   it("gives the compiler's message at once when it is wrong", function()
      local x = T{1, 2}
      assert.error_matches(function() x:apply_on_gpu 'x = misspelt + 1' end, 'apply_on_gpu: .*misspelt')
      local _, message = pcall(torch.ClKernel, {output = {a = 'ClTensor'}, src = '\n\nmissing();'})
      assert.matches(':3:.*missing', message)
      compare(x:add(1), D{2, 3})
   end)

   it('may be a kernel with options, in the order of the calls around it', function()
      local kernel = torch.ClKernel{
         name = 'shape', inputs = {base = 'int'}, inouts = {a = 'torch.ClTensor'},
         funcs = 'int twice(int n) { return 2 * n; }',
         src = 'a_data[get_global_id(0)] += twice(base) + get_group_id(0);',
      }
      local a = T(4):fill(1)
      kernel:run({a = a, base = 5}, {workgroupSize = 1, numWorkgroups = 3})
      compare(a:mul(2), D{22, 24, 26, 2})
      assert.matches('^a_data', kernel:getRawKernel())
      assert.matches('kernel void shape(', kernel:getRenderedKernel(), 1, true)

      assert.error_matches(function() kernel:run{a = a} end, "'base' must be a number, not nil")
      assert.error_matches(function() kernel:run{a = T(), base = 1} end, 'tensor is empty')
      assert.error_matches(function() kernel:run({a = a, base = 1}, {workgroupSize = 2^30}) end, 'workgroupSize must')
   end)

   it('sees the start of each storage in a slab, also if an earlier release saved it', function()
      support.passes('CLTORCH_SLABS=1', function()
         for _, host in ipairs{'standalone', 'torch7'} do
            local a, b = torch.ClTensor{1, 2, 3}, torch.ClTensor{0, 0}
            torch.load(('spec/fixtures/version2/%s-kernel.t7'):format(host)):run{a = a:narrow(1, 3, 1), b = b}
            assert(b[1] == 6 and b[2] == 0)
         end
      end)
   end)

   it('is refused with a definition that makes no kernel', function()
      for message, definition in pairs{
         ["unknown field 'source'"] = {source = ';'},
         ["'src'.* is missing"] = {},
         ['can only be an input'] = {src = ';', output = {n = 'int'}},
         ["must be 'int', 'float' or"] = {src = ';', input = {n = 'double'}},
      } do
         assert.error_matches(function() torch.ClKernel(definition) end, message)
      end
   end)

   it('runs in examples/custom_kernel.lua', function()
      local status, output = support.run('', 'examples/custom_kernel.lua')
      assert.are.equal(0, status, output)
      assert.matches('5%s+13%s+17.*0%s+3%s+6%s+2%s+0%s+6%s+12%s+4%s+0%s+6', (output:gsub('%.0+', '')))
   end)
end)
