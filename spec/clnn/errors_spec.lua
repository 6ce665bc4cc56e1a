require 'clnn'
local support = require 'spec.support'

describe('an error', function()
   local x, targets = torch.ones(2, 4):cl(), torch.Tensor{5, 1}:cl()

   -- Each action is on one line.
   for name, action in pairs{
      ['that the device reports late'] = function() nn.ClassNLLCriterion():cl():forward(x, targets:clone():mul(1)) end,
      ['that a copy to the host finds'] = function() x:index(1, targets:clone():mul(1)):float() end,
      ['in a tensor method'] = function() x:view(3, 3) end,
      ['in a conversion'] = function() x:type 'torch.NoTensor' end,
   } do
      it(name .. " names the program's line, and none of ours", function()
         local problem, place = support.raised(action), debug.getinfo(action, 'S')
         assert.is_nil(problem:match '^[^\n]*lua/cl%a+/')
         -- Torch7's own layers count as the program's.
         if torch._standalone or not problem:find '^[^\n]*/nn/%a+%.lua' then
            assert.equal(('%s:%d: '):format(place.short_src, place.linedefined), problem:match '^.-:%d+: ')
         end
      end)
   end

   it('says which package defines a missing type', function()
      assert.matches("require 'cunn' first", support.raised(x.type, x, 'torch.CudaNoTensor'), nil, true)
   end)

   support.itStandalone('says that a module needs a table', function()
      for _, module in ipairs{nn.JoinTable(1), nn.CAddTable(), nn.CMulTable(), nn.CMaxTable(), nn.MapTable(nn.Abs())} do
         local problem = support.raised(module:cl().forward, module, x)
         assert.equal(torch.type(module) .. ': expected a table of tensors, got one tensor of size 2x4', problem)
      end
   end)
end)
