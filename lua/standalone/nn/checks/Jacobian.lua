local function itself(tensor) return tensor end

local Jacobian = require('nn.checks.derivatives')(itself, itself)

-- The rest checks what nn.hessian adds. For a sum of squared errors, the diagonal of the Gauss-Newton matrix is the sum
-- over the outputs of each squared derivative.

-- The field `name` after the passes that compute that diagonal.
function Jacobian.backwardDiagHessian(module, input, name)
   local ones = module:forward(input):clone():fill(1)
   module:initDiagHessianParameters()
   for _, diagonal in ipairs(select(3, module:parameters()) or {}) do diagonal:zero() end
   module:updateDiagHessianInput(input, ones)
   module:accDiagHessianParameters(input, ones)
   return module[name]
end

-- The same diagonal from backpropagation alone, for the gradient in the field `name`.
function Jacobian.linearModuleDiagHessian(module, input, name)
   local gradient = name ~= 'gradInput' and module[name] or nil
   return Jacobian.backward(module, input, gradient, gradient):pow(2):sum(2):view(-1)
end

function Jacobian.testDiagHessian(module, input, gradientName, diagonalName, minval, maxval)
   input:uniform(minval or -2, maxval or 2)
   local expected = Jacobian.linearModuleDiagHessian(module, input, gradientName)
   return expected:add(-1, Jacobian.backwardDiagHessian(module, input, diagonalName)):abs():max()
end

for _, part in ipairs{'Input', 'Weight', 'Bias'} do
   Jacobian['testDiagHessian' .. part] = function(module, input, ...)
      return Jacobian.testDiagHessian(module, input, 'grad' .. part, 'diagHessian' .. part, ...)
   end
end

return Jacobian
