-- nn.Jacobian and nn.hessian, and with them the gradients that Torch7's own modules get wrong.
require 'cltorch.torch'
require 'nn'
local support = require 'spec.standalone.support'

local itStandalone, Jacobian = support.itStandalone, nn.Jacobian

describe('nn.Jacobian', function()
   it('gives the weights of a linear layer, by differences and by backpropagation', function()
      local layer, input = nn.Linear(3, 2), torch.randn(3)
      assert.near(0, Jacobian.forward(layer, input):dist(layer.weight:t()), 1e-8)
      assert.near(0, Jacobian.backward(layer, input):dist(layer.weight:t()), 1e-12)
   end)

   it('passes a right module in each of its tests', function()
      local layer, input = nn.Linear(3, 2), torch.Tensor(4, 3)
      assert.near(0, Jacobian.testJacobian(layer, input), 1e-7)
      assert.near(0, Jacobian.testJacobianParameters(layer, input, layer.weight, layer.gradWeight), 1e-7)
      assert.near(0, Jacobian.testJacobianUpdateParameters(layer, input, layer.bias), 1e-7)
      assert.same({0, 0}, {Jacobian.testIO(layer, input)})
      local errors = require('pl.tablex').values(Jacobian.testAllUpdate(layer, input, 'weight', 'gradWeight'))
      assert.same({4, true}, {#errors, math.max(unpack(errors)) < 1e-12})
   end)

   it('notices a wrong gradient and a wrong step', function()
      assert.near(2, Jacobian.testJacobian(nn.GradientReversal(), torch.Tensor(3)), 1e-7)
      local layer = nn.Add(3)
      function layer.accUpdateGradParameters() end
      assert.near(1, Jacobian.testJacobianUpdateParameters(layer, torch.Tensor(3), layer.bias), 1e-7)
      assert.is_true(Jacobian.testAllUpdate(layer, torch.randn(3), 'bias', 'gradBias').accUpdateGradParameters > 1e-3)
   end)
end)

describe('a second backward pass at half scale', function()
   for name, case in pairs{
      Bilinear = {nn.Bilinear(2, 2, 3), {torch.randn(4, 2), torch.randn(4, 2)}},
      Cosine = {nn.Cosine(2, 3), torch.randn(2)},
      DepthConcat = {nn.DepthConcat(1):add(nn.Linear(2, 3)), torch.randn(2)},
      LinearWeightNorm = {nn.LinearWeightNorm(2, 3), torch.randn(2)},
      WeightNorm = {nn.WeightNorm(nn.Linear(2, 3)), torch.randn(2)},
      WeightedEuclidean = {nn.WeightedEuclidean(2, 3), torch.randn(2)},
   } do
      itStandalone('adds half of the gradient of ' .. name, function()
         local module, input = unpack(case)
         local _, gradient = module:getParameters()
         local gradOutput = module:forward(input):clone():uniform()
         module:backward(input, gradOutput)
         local first = gradient:clone()
         module:backward(input, gradOutput, 0.5)
         assert.is_true(first:norm() > 0.01)
         assert.near(0, gradient:dist(first * 1.5), 1e-12)
      end)
   end
end)

describe('nn.hessian', function()
   -- It changes what `parameters` returns, so it gets a process of its own. The figures are Torch7's.
   it('gives the diagonal of the Gauss-Newton matrix', function()
      local status, output = require('spec.runtime.support').run('', '-e', [[require 'nn'
         nn.hessian.enable()
         local net = nn.Sequential():add(nn.Linear(2, 2)):add(nn.Reshape(2)):add(nn.Linear(2, 1))
         net:initDiagHessianParameters()
         local values, _, diagonal = net:getParameters()
         values:range(1, 9)
         diagonal:zero()
         local input = torch.Tensor{1, 2}
         local ofOutput = nn.MSECriterion():updateDiagHessianInput(net:forward(input), torch.Tensor{0})
         local ofInput = net:updateDiagHessianInput(input, ofOutput)
         net:accDiagHessianParameters(input, ofOutput)
         io.write(table.concat(torch.cat(ofInput, diagonal):totable(), ' '))
      ]])
      assert.same({0, '1250 2440 98 392 128 512 98 128 200 578 2'}, {status, output})
   end)
end)
