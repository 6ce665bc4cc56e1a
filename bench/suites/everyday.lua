-- Whole steps of everyday networks, with the loss read and the weights updated, against PyTorch step by step and as
-- one CUDA graph.

require 'optim'
local measure = require 'bench.measure'
local models = require 'bench.models.everyday'
local pytorch = require 'bench.peers.pytorch'

-- `shares` has, for each math mode, the most time allowed as a share of the CUDA graph's. With `againstSteps`, it is a
-- share of PyTorch's time step by step. `words` says that the input holds numbers up to `classes`.
local CASES = {
   {name = 'mlp', sizes = {64, 784}, classes = 10, shares = {fp32 = 1}},
   {name = 'resnet110', sizes = {128, 3, 32, 32}, classes = 10, shares = {fp32 = 0.55, portable = 0.65}},
   {name = 'densenet100', sizes = {64, 3, 32, 32}, classes = 10, shares = {fp32 = 0.7, portable = 0.8}},
   {name = 'resnext50', sizes = {32, 3, 224, 224}, classes = 1000, shares = {fp32 = 0.55, portable = 0.8}},
   {name = 'mobilenet', sizes = {64, 3, 224, 224}, classes = 1000, shares = {fp32 = 0.55, portable = 0.7}},
   {name = 'c3d', sizes = {8, 3, 16, 112, 112}, classes = 101, shares = {fp32 = 0.55, portable = 0.75}},
   {name = 'inception', sizes = {32, 3, 224, 224}, classes = 1000, shares = {fp32 = false}},
   {name = 'unet', sizes = {8, 3, 256, 256}, classes = 10, shares = {fp32 = false}},
   {name = 'one-picture', model = 'resnet50', sizes = {1, 3, 224, 224}, shares = {fp32 = 0.45, portable = false}},
   {name = 'ten-pictures', model = 'resnet50', sizes = {10, 3, 224, 224}, shares = {fp32 = false}},
   {name = 'rnn-sequencer', model = 'sequencer', sizes = {35, 20}, classes = 10000, words = true, rock = 'rnn',
      shares = {fp32 = 2}, againstSteps = true},
   {name = 'rnn-seqlstm', model = 'seqLSTM', sizes = {35, 20}, classes = 10000, words = true, rock = 'rnn',
      shares = {fp32 = 1}, againstSteps = true},
}

-- The relative errors allowed. In a deep network, rounding moves some inputs of ReLU across zero, and each of those
-- changes the gradient by a whole term.
local TOLERANCES = {
   fp32 = {output = 1e-3, gradient = 0.1}, portable = {output = 1e-3, gradient = 0.1}, tf32 = {output = 0.15},
}

local function sizesOf(case, options)
   local sizes, batch = {unpack(case.sizes)}, case.words and 2 or 1
   if options.small and #sizes > 2 then sizes[batch] = math.min(sizes[batch], #sizes > 4 and 1 or 2) end
   sizes[batch] = sizes[batch] * options.batch_factor
   return sizes
end

-- The input and the targets, on the host.
local function newBatch(case, sizes)
   if case.words then
      return torch.Tensor(unpack(sizes)):random(case.classes), torch.Tensor(sizes[1] * sizes[2]):random(case.classes)
   end
   return measure.random(unpack(sizes)):float(), case.classes and torch.Tensor(sizes[1]):random(case.classes)
end

-- Gives the step to time, and a function for the output and the parameters' gradient before any step.
local function prepare(prototype, typeName, hostInput, hostTargets)
   local net, input = prototype:clone():type(typeName), hostInput:type(typeName)
   if not hostTargets then
      net:evaluate()
      local function classify() return net:forward(input:copy(hostInput)):float() end
      return classify, classify
   end

   local criterion, targets = nn.CrossEntropyCriterion():type(typeName), hostTargets:type(typeName)
   local parameters, gradients = net:getParameters()
   local state = {learningRate = 1e-4, momentum = 0.9}
   local function evaluate()
      gradients:zero()
      local loss = criterion:forward(net:forward(input), targets)
      net:backward(input, criterion:backward(net.output, targets))
      return loss, gradients
   end
   local function train()
      local _, losses = optim.sgd(evaluate, parameters, state)
      assert(losses[1] < math.huge, 'the loss is no longer finite')
   end
   return train, function()
      torch.manualSeed(1) -- for dropout
      evaluate()
      return net.output:float(), gradients:float()
   end
end

-- Doubles take the plain matrix product, whatever algorithm floats take.
local function expectedResults(prototype, input, targets)
   cltorch.setMathMode 'portable'
   local typeName = cltorch.hasDoubles() and 'torch.CudaDoubleTensor' or 'torch.CudaTensor'
   local _, results = prepare(prototype, typeName, input, targets)
   return {results()}
end

local function check(name, tolerances, expected, output, gradient)
   measure.check(name, output, expected[1], tolerances.output)
   if gradient and tolerances.gradient then
      measure.check(name .. "'s gradient", gradient, expected[2], tolerances.gradient)
   end
end

local function peersOf(case, mode, seconds)
   local precision, other = 'fp32', 'tf32'
   if mode == 'tf32' then precision, other = other, precision end
   local graph, steps = {'graph ' .. precision, seconds[precision][2]}, {'PyTorch ' .. precision, seconds[precision][1]}
   if case.againstSteps then return {steps, graph} end
   return {graph, steps, {'graph ' .. other, seconds[other][2]}}
end

local function run(case, options, peerSeconds, add)
   if case.rock then require(case.rock) end
   local prototype = models[case.model or case.name]()
   local input, targets = newBatch(case, sizesOf(case, options))
   local expected = not options.unchecked and expectedResults(prototype, input, targets)
   for _, mode in ipairs{'fp32', 'portable', 'tf32'} do
      local share, isUsual = case.shares[mode], mode == 'fp32' or case.shares[mode] ~= nil and not options.small
      if options.wantsMode(mode, isUsual) then
         cltorch.setMathMode(mode)
         local name = case.name .. (mode == 'fp32' and '' or ', ' .. mode)
         local step, results = prepare(prototype, 'torch.CudaTensor', input, targets)
         if expected then check(name, TOLERANCES[mode], expected, results()) end
         measure.resetPeak()
         local seconds, launches, building = measure.seconds(step, 1)
         add{name = name, seconds = seconds, launches = launches, peak = measure.peak(),
            peers = peersOf(case, mode, peerSeconds), target = share and 1 / share}
         if options.warm_up then add{name = name .. ', until its kernels are built', seconds = building} end
         if options.profile then measure.profile(step) end
      end
   end
   cltorch.setMathMode 'fp32'
end

return function(options, add)
   local cases, requests = {}, {}
   for _, case in ipairs(CASES) do
      if options.wantsCase(case.name) then
         if not case.rock or package.searchpath(case.rock, package.path) then
            cases[#cases + 1] = case
         else
            add{name = case.name, skipped = ("it needs the %s rock on Lua's path"):format(case.rock)}
         end
      end
   end
   for _, case in ipairs(cases) do
      for _, precision in ipairs{'fp32', 'tf32'} do
         table.insert(requests, {precision, case.model or case.name, case.classes or 0, unpack(sizesOf(case, options))})
      end
   end
   local _, times = pytorch(options, 'everyday', requests)
   for i, case in ipairs(cases) do
      run(case, options, {fp32 = times[2 * i - 1], tf32 = times[2 * i]}, add)
   end
end
