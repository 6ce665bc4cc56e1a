-- The layers whose input lists keys, against nn.Linear on the same values written out.
local support = require 'spec.clnn.support'

local near, T = support.near, torch.ClTensor

describe('two batches and a step', function()
   local dense, gradOutput = T{{2, 0, -1}, {0, 3, 0}}, T{{1, 2}, {-1, 4}}

   local function train(module, input)
      module:zeroGradParameters()
      for _ = 1, 2 do
         module:forward(input)
         module:backward(input, gradOutput)
      end
      module:updateParameters(0.25)
      return module:forward(input)
   end

   it('move SparseLinear as they move Linear', function()
      local linear, sparse = nn.ClLinear(3, 2), nn.ClSparseLinear(3, 2)
      sparse.weight:copy(linear.weight)
      sparse.bias:copy(linear.bias)
      near(train(linear, dense), train(sparse, {T{{1, 2}, {3, -1}}, T{{2, 3}}}))
   end)

   it('move IndexLinear as they move Linear', function()
      local linear = nn.Linear(3, 2)
      local indexed = nn.IndexLinear(3, 2, false, 0, linear.weight:t():contiguous(), linear.bias:clone()):cl()
      local keys = {torch.LongTensor{1, 3}, torch.LongTensor{2}}
      near(train(linear:cl(), dense), train(indexed, {keys, {T{2, -1}, T{3}}}))
   end)
end)
