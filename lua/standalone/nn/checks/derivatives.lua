-- Makes nn.Jacobian or nn.SparseJacobian: checks of a module's derivatives against finite differences.
-- A Jacobian has a row for each variable and a column for each output.
-- `variablesOf(input)` is the part of an input that may vary, and `gradientOf(gradInput, input)` is its gradient.

local function largestDifference(a, b)
   return (a - b):abs():max()
end

local function randomize(tensor, low, high)
   return tensor:copy(torch.DoubleTensor(tensor:nElement()):uniform(low or -2, high or 2))
end

-- The Jacobian whose columns `column` gives for each gradOutput that has a single 1.
local function byOutput(module, input, variables, column)
   module:forward(input)
   local gradOutput = module.output.new(module.output:size())
   local flat = gradOutput:view(-1)
   local jacobian = torch.Tensor(variables:nElement(), flat:size(1))
   for i = 1, flat:size(1) do
      flat:zero()[i] = 1
      jacobian:select(2, i):copy(column(gradOutput))
   end
   return jacobian
end

-- The ways in which a step can be taken, each as a function of (module, input, gradOutput, rate).
local STEPS = {
   accGradParameters = function(module, input, gradOutput, rate)
      module:accGradParameters(input, gradOutput)
      module:updateParameters(rate)
   end,
   accUpdateGradParameters = function(module, ...) module:accUpdateGradParameters(...) end,
}

return function(variablesOf, gradientOf)
   local checks = {}

   -- By central differences.
   function checks.forward(module, input, param, perturbation)
      local variables, step = param or variablesOf(input), perturbation or 1e-6
      local values = variables:clone():view(-1)
      local jacobian = torch.Tensor(values:size(1), module:forward(input):nElement())
      local function outputAt(i, value)
         values[i] = value
         variables:copy(values)
         return module:forward(input)
      end
      local below = torch.Tensor(jacobian:size(2))
      for i = 1, values:size(1) do
         local value = values[i]
         below:copy(outputAt(i, value - step))
         jacobian[i]:copy(outputAt(i, value + step)):add(-1, below):div(2 * step)
         values[i] = value
      end
      variables:copy(values)
      return jacobian
   end

   -- By backpropagation.
   function checks.backward(module, input, param, dparam)
      return byOutput(module, input, param or variablesOf(input), function(gradOutput)
         module:zeroGradParameters()
         local gradInput = module:updateGradInput(input, gradOutput)
         module:accGradParameters(input, gradOutput)
         return param and dparam or gradientOf(gradInput, input)
      end)
   end

   -- These two give `param` after a step at a rate of 1, in place of its gradient.
   function checks.forwardUpdate(module, input, param, perturbation)
      local jacobian = checks.forward(module, input, param, perturbation)
      return jacobian:mul(-1):add(torch.Tensor(param:nElement(), 1):copy(param):expandAs(jacobian))
   end

   function checks.backwardUpdate(module, input, param)
      local parameters, initial = module:parameters(), {}
      for i, parameter in ipairs(parameters) do initial[i] = parameter:clone() end
      return byOutput(module, input, param, function(gradOutput)
         module:updateGradInput(input, gradOutput)
         module:accUpdateGradParameters(input, gradOutput, 1)
         local stepped = param:clone()
         for i, parameter in ipairs(parameters) do parameter:copy(initial[i]) end
         return stepped
      end)
   end

   -- Each test fills its tensors with numbers from `minval` to `maxval`, and returns the largest error.
   function checks.testJacobian(module, input, minval, maxval, perturbation)
      randomize(variablesOf(input), minval, maxval)
      return largestDifference(checks.forward(module, input, nil, perturbation), checks.backward(module, input))
   end

   function checks.testJacobianParameters(module, input, param, dparam, minval, maxval, perturbation)
      randomize(variablesOf(input), minval, maxval)
      local backward = checks.backward(module, input, randomize(param, minval, maxval), dparam)
      return largestDifference(checks.forward(module, input, param, perturbation), backward)
   end

   function checks.testJacobianUpdateParameters(module, input, param, minval, maxval, perturbation)
      randomize(variablesOf(input), minval, maxval)
      local backward = checks.backwardUpdate(module, input, randomize(param, minval, maxval))
      return largestDifference(checks.forwardUpdate(module, input, param, perturbation), backward)
   end

   -- Returns the errors of the output and of the gradInput after the module has been written and read.
   function checks.testIO(module, input, minval, maxval)
      randomize(variablesOf(input), minval, maxval)
      local gradOutput = randomize(module:forward(input):clone(), 0, 1)
      local function pass(subject)
         local output = subject:forward(input):clone()
         subject:zeroGradParameters()
         local gradient = gradientOf(subject:backward(input, gradOutput), input)
         return output, gradient and gradient:nElement() > 0 and gradient:clone()
      end
      local output, gradient = pass(module)
      local loadedOutput, loadedGradient = pass(torch.deserialize(torch.serialize(module)))
      return largestDifference(output, loadedOutput), gradient and largestDifference(gradient, loadedGradient) or 0
   end

   -- Returns, by name, the error of each way of stepping the field `weight`: alone, and shared with a second module.
   function checks.testAllUpdate(module, input, weight, gradWeight)
      local rate, errors = torch.uniform(0.1, 1), {}
      local gradOutput = randomize(module:forward(input):clone(), 0, 1)
      for name, step in pairs(STEPS) do
         for count, label in ipairs{name, name .. ' [shared]'} do
            local copies = {module:clone()}
            copies[2] = count == 2 and copies[1]:clone(weight) or nil
            for _, copy in ipairs(copies) do
               copy:zeroGradParameters()
               copy:forward(input)
               copy:updateGradInput(input, gradOutput)
            end
            -- A second module's gradient may depend on the weight that the first has moved.
            local expected = module[weight]:clone()
            for _, copy in ipairs(copies) do
               local probe = copy:clone()
               probe:zeroGradParameters()
               probe:accGradParameters(input, gradOutput)
               expected:add(-rate, probe[gradWeight])
               step(copy, input, gradOutput, rate)
            end
            errors[label] = (expected - copies[1][weight]):norm()
         end
      end
      return errors
   end

   return checks
end
