-- What the layers promise beyond their values, which clnn.test checks.

local support = require 'spec.clnn.support'

local T, near, raised, cost = torch.ClTensor, support.near, support.raised, support.cost
local THNN = T.THNN

local function uniform(...)
   return T(...):uniform(-1, 1)
end

describe('layers on the device', function()
   it('classify with one launch for each pass, and one readback', function()
      local softmax, criterion = nn.ClLogSoftMax(), nn.ClClassNLLCriterion()
      local scores, target = uniform(50, 65), T(50):fill(7)
      criterion:forward(softmax:forward(scores), target)
      local forward = cost(function() criterion:forward(softmax:forward(scores), target) end)
      local backward = cost(function() softmax:backward(scores, criterion:backward(softmax.output, target)) end)
      assert.are.same({1, 1, 0}, {forward.launches, forward.readbacks, forward.uploads})
      assert.are.same({1, 0, 0}, {backward.launches, backward.readbacks, backward.uploads})

      local host, hostCriterion = nn.LogSoftMax():double(), nn.ClassNLLCriterion():double()
      local hostOutput = host:forward(scores:double())
      assert.near(hostCriterion:forward(hostOutput, target:double()), criterion.output, 1e-5)
      support.near(hostOutput, softmax.output)
      support.near(hostCriterion:backward(hostOutput, target:double()), criterion.gradInput)
      support.near(host:backward(scores:double(), hostCriterion.gradInput), softmax.gradInput)
   end)

   it('normalise a batch of one picture or volume, but not one vector', function()
      local wanted = torch.Tensor{-3, -1, 1, 3, -3, -1, 1, 3} / math.sqrt(5)
      for name, sizes in pairs{Spatial = {1, 2, 2, 2}, Volumetric = {1, 2, 1, 2, 2}} do
         local module = nn[name .. 'BatchNormalization'](2, nil, nil, false):cl()
         local input = torch.range(1, 8):view(unpack(sizes)):cl()
         support.near(wanted, module:forward(input))
         support.near({0.25, 0.65}, module.running_mean)
         assert.is_near(0, module:backward(input, input:clone():fill(1)):norm(), 1e-5)
         assert.matches('needs a forward pass', raised(module.backward, module:clearState(), input, input))
      end
      support.near({3, 4}, nn.BatchNormalization(2, nil, nil, false):cl():forward(T{{3, 4}}))
   end)

   it('keep a NaN or an infinity from the planes that a connection table does not join to it', function()
      local function poisoned(tensor)
         local copy = tensor:clone()
         copy[2][1][2][2], copy[2][1][1][3] = 0 / 0, math.huge
         return copy
      end
      local function expectSameElsewhere(wanted, got)
         support.near(wanted[1], got[1])
         support.near(wanted[2]:sub(2, -1), got[2]:sub(2, -1))
         assert.is_true(got[2][1]:ne(got[2][1]):sum() > 0)
      end
      for _, name in ipairs{'SpatialConvolutionMap', 'SpatialFullConvolutionMap'} do
         local module = nn[name](torch.Tensor{{1, 1}, {2, 1}, {2, 2}, {3, 2}, {3, 3}, {2, 3}}, 3, 2, 1, 2):cl()
         local input = uniform(2, 3, 7, 6)
         local output = module:forward(input):clone()
         expectSameElsewhere(output, module:forward(poisoned(input)))
         -- The gradient of the first output plane reaches the second input plane too.
         local gradient, planes = module:backward(input, output):clone(), torch.LongTensor{1, 3}
         expectSameElsewhere(gradient:index(2, planes), module:backward(input, poisoned(output)):index(2, planes))
      end
   end)

   it('measure any length that a float can hold', function()
      local large, small, zero = T{{3e19, 4e19}}, T{{3e-25, 4e-25}}, T{{0, 0}}
      support.near({0.6, 0.8}, nn.ClNormalize(2):forward(large))
      support.near({0, 0}, nn.ClNormalize(2):forward(zero))
      local distance = nn.ClPairwiseDistance(2)
      support.near({1}, distance:forward{small, zero}:double() / 5e-25)
      support.near({5e19}, distance:forward{large, zero})
      support.near({0.6, 0.8}, distance:backward({large, zero}, T{1})[1])
      support.near({0.96}, nn.ClCosineDistance():forward{large, T{{4e19, 3e19}}})
      local centres = nn.ClEuclidean(2, 1)
      centres.weight:zero()
      support.near({5e19}, centres:forward(large))
      support.near({0.6, 0.8}, centres:backward(large, T{{1}}))
   end)

   it('say so when backward comes before forward', function()
      for _, module in ipairs{nn.ClTanh(), nn.ClLogSoftMax(), nn.ClSpatialMaxPooling(1, 1)} do
         local x = uniform(2, 3, 4, 4)
         assert.matches('call forward before backward', raised(module.backward, module, x, x))
      end
   end)

   it('keep both results when those share a storage that has to grow', function()
      local storage = torch.ClStorage(4)
      local function twoResults() return T(storage, 1, 1), T():set(storage, 4, 1) end
      local output, indices = twoResults()
      local input = T{{{1, 2, 6, 5, 3, 4}}}
      THNN.SpatialMaxPooling_updateOutput(input, output, indices, 2, 1, 2, 1, 0, 0, false)
      near({2, 6, 4}, output)
      near({2, 3, 6}, indices)

      storage = torch.ClStorage(4)
      local hidden, cell = twoResults()
      THNN.LSTMFused_updateOutput(T(1, 12):zero(), T(1, 12):zero(), nil, nil, T{{2, 4, 6}}, hidden, cell)
      near({1, 2, 3}, cell)
      near(torch.DoubleTensor{1, 2, 3}:tanh() / 2, hidden)
   end)

   for _, case in ipairs{
      {'Max', {2}}, {'Min', {2}}, {'Normalize', {math.huge}}, {'BatchNormalization', {5}}, {'Maxout', {5, 3, 2}},
      {'PartialLinear', {5, 3}}, {'CAdd', {5}}, {'CMaxTable', {}, pair = true}, {'CMinTable', {}, pair = true},
   } do
      support.needing(case[1])(case[1] .. ' reads nothing back', function()
         local module = nn['Cl' .. case[1]](unpack(case[2]))
         local input = case.pair and {uniform(4, 5), uniform(4, 5)} or uniform(4, 5)
         assert.are.equal(0, cost(function() module:backward(input, module:forward(input)) end).readbacks)
      end)
   end

   it('name the layer and the value of a bad index, and go on working', function()
      local scores = uniform(2, 3)
      for name, action in pairs{
         ClassNLLCriterion = function(bad) nn.ClClassNLLCriterion():forward(scores, T{1, bad}) end,
         MultiMarginCriterion = function(bad) nn.ClMultiMarginCriterion():forward(scores, T{1, bad}) end,
         LookupTable = function(bad) nn.ClLookupTable(3, 2):forward(T{1, bad}):sum() end,
      } do
         for _, bad in ipairs{0, 4, -7} do
            local layer, value = raised(action, bad):match 'nn.(%a+): %a+ (%S+) is out of range: it must be from 1 to 3'
            assert.are.same({name, bad}, {layer, tonumber(value)})
         end
         action(3)
      end
   end)

   it('name the argument whose size is wrong', function()
      assert.matches('the target must be of size 2, not 3',
         raised(function() nn.ClClassNLLCriterion():forward(uniform(2, 3), T{1, 1, 1}) end))
      assert.matches('of 3 features, not of size 2x4', raised(function() nn.ClLinear(3, 2):forward(uniform(2, 4)) end))
      assert.matches('gradOutput must be of size 2x3, not 5', raised(function()
         local softmax = nn.ClSoftMax()
         softmax:backward(softmax:forward(uniform(2, 3)), uniform(5))
      end))
   end)

   it('give the same bits each run', function()
      local images, indices = uniform(9, 4, 33, 33), torch.Tensor(3000):random(11):cl()
      for module, input in pairs{[nn.ClSpatialBatchNormalization(4)] = images, [nn.ClLookupTable(11, 7)] = indices} do
         local gradOutput, runs = module:forward(input):clone():uniform(), {}
         for run = 1, 2 do
            module:zeroGradParameters()
            local output, gradInput = module:forward(input), module:backward(input, gradOutput)
            runs[run] = {output:clone(), gradInput:clone(), module.gradWeight:clone()}
         end
         for i, result in ipairs(runs[1]) do near(result, runs[2][i], 0) end
      end
   end)

   it('stay finite at the extremes', function()
      local extremes = T{-1e4, 0, 1e4}
      near({0, 0, 1}, nn.ClSoftMax():forward(extremes))
      near({0.5, 0, 0.5}, nn.ClSoftMax():forward(T{3, -math.huge, 3}))
      near({-1e4, -math.log(2), 0}, nn.ClLogSigmoid():forward(extremes), 1e-6)
      near({0, math.log(2), 1e4}, nn.ClSoftPlus():forward(extremes), 1e-6)
      assert.is_near((1e4 + math.log(2)) / 3, nn.ClSoftMarginCriterion():forward(extremes, T{1, 1, 1}), 1e-2)
      assert.are.equal(0, nn.ClBCECriterion():forward(T{0, 1}, T{0, 1}))
   end)

   it('ignore a batch of ignored targets', function()
      local criterion, scores = nn.ClClassNLLCriterion(nil, true, -1), uniform(2, 2)
      assert.are.same({0, 0}, {criterion:forward(scores, T{-1, -1})})
      near({0, 0, 0, 0}, criterion:backward(scores, T{-1, -1}))
   end)

   it("draw RReLU's slopes from the seed, and use them both ways", function()
      local input, outputs = T(2, 500):fill(-1), {}
      input[2]:fill(2)
      for run, seed in ipairs{5, 5, 6} do
         local noise, gradInput = T(), T()
         outputs[run] = T()
         torch.manualSeed(seed)
         THNN.RReLU_updateOutput(input, outputs[run], noise, 0.1, 0.3, true, false)
         THNN.RReLU_updateGradInput(input, input, gradInput, noise, 0.1, 0.3, true, false)
         near(outputs[run], gradInput, 0)
      end
      local slopes = -outputs[1][1]
      assert.is_true(slopes:min() >= 0.1 and slopes:max() <= 0.3 and slopes:std() > 0.05)
      assert.is_near(0.2, slopes:mean(), 0.01)
      near(input[2], outputs[1][2], 0)
      near(outputs[1], outputs[2], 0)
      assert.is_true(outputs[1]:dist(outputs[3]) > 1)
   end)

   it('take a sparse entry of value 0 as padding', function()
      local output = T()
      THNN.SparseLinear_legacyUpdateOutput(T{{{2, 3}, {0, 0}}}, output, T{{1, 10}}, T{0.5})
      near({30.5}, output)
   end)

   it("take the arguments of nn's 2016 fork", function()
      local result, loss = T(), T(1)
      THNN.Threshold_updateGradInput(T{-1, 2}, T{5, 6}, result, 0, false)
      near({0, 6}, result)
      THNN.LookupTable_accGradParameters(T{2}, T{{4}}, result:resize(2, 1):zero(), nil, nil, nil, false, 0.5)
      near({0, 2}, result)
      THNN.MultiMarginCriterion_updateOutput(T{{0, 1}, {0, 1}}, T{1, 1}, loss, true, 1)
      near({2}, loss)
      THNN.SparseLinear_updateGradInput(T{{2, 3}}, T{1, 2}, result, T{{1, 10}, {2, 20}})
      near({2, 50}, result)
   end)
end)

describe('getParameters', function()
   it('flattens on the device, closes holes and keeps sharing', function()
      local first, second, third = nn.ClLinear(2, 2), nn.ClLinear(2, 2), nn.ClLinear(2, 2)
      first.weight, first.gradWeight = T{0, 1, 2, 3, 4, 0}:narrow(1, 2, 4):view(2, 2), T(6):narrow(1, 2, 4):view(2, 2)
      third:share(second, 'weight', 'bias', 'gradWeight', 'gradBias')
      local parameters, gradients = nn.Sequential():add(first):add(second):add(third):getParameters()
      assert.are.same({'torch.ClTensor', 12, 12}, {parameters:type(), parameters:nElement(), gradients:nElement()})
      near({1, 2, 3, 4}, first.weight)
      parameters:fill(3)
      near({3, 3, 3, 3}, third.weight)
      near({3, 3}, first.bias)
   end)
end)

describe('optim.rprop', function()
   it('takes the steps that it takes on the CPU', function()
      local optim, ends = require 'optim', {}
      for i, x in ipairs{torch.FloatTensor{1, -2, 0.25}, T{1, -2, 0.25}} do
         local state = {}
         for _ = 1, 8 do optim.rprop(function(at) return at:dot(at), at * 2 end, x, state) end
         ends[i] = x
      end
      near(ends[1], ends[2])
   end)

   it('reads nothing back', function()
      local x, state = T{1, -2, 0.25}, {niter = 3}
      local function step() require('optim').rprop(function(at) return 0, at * 2 end, x, state) end
      assert.are.equal(0, support.cost(step).readbacks)
   end)
end)

describe('a layer on the device', function()
   it('says to convert an input that was left on the host, and works once it is', function()
      local layers = {nn.SpatialConvolution(2, 2, 3, 3), nn.ReLU(), nn.SpatialMaxPooling(2, 2), nn.LogSoftMax()}
      for _, layer in ipairs(layers) do
         local image = torch.ones(2, 4, 4)
         layer:cl()
         for _, input in ipairs{image, image:float()} do
            assert.matches('call :cl()', support.raised(layer.forward, layer, input), nil, true)
         end
         assert.are.equal('torch.ClTensor', layer:forward(image:cl()):type())
      end
   end)

   it('says the same of a linear layer, a criterion or a target, and only when that would help', function()
      local x, host = T{{1, 2}}, torch.Tensor{{1, 2}}
      for _, mistake in ipairs{
         {nn.Linear(2, 2):cl(), host}, {nn.Linear(2, 2), x}, {nn.CrossEntropyCriterion(), x, T{1}},
         {nn.MSECriterion():cl(), x, host},
      } do
         assert.matches('call :cl()', support.raised(mistake[1].forward, unpack(mistake)), nil, true)
      end
      assert.matches('; expected\n', support.raised(x.index, x, true, torch.LongTensor{1}))
   end)
end)

describe('the nn.Cl constructors', function()
   it('give the stock module, on the device, with the weights that the seed gives the CPU', function()
      torch.manualSeed(3)
      local born = nn.ClLinear(4, 3)
      torch.manualSeed(3)
      near(nn.Linear(4, 3).weight, born.weight, 1e-7)
      assert.are.same({'nn.Linear', 'torch.ClTensor'}, {torch.type(born), born.weight:type()})
      assert.are.equal('torch.ClTensor', nn.ClClassNLLCriterion(torch.ones(3)).weights:type())
      assert.are.equal('nn.Clamp', torch.type(nn.ClClamp(0, 1)))
      assert.is_nil(rawget(nn, 'ClClLSTM'))
   end)
end)

describe('nn.StatefulTimer', function()
   it('counts its states, and can be saved', function()
      local timer = nn.StatefulTimer 'net.'
      for _, name in ipairs{'forward', 'backward', 'forward'} do timer:state(name) end
      local copy = torch.deserialize(torch.serialize(timer))
      copy:state 'backward'
      assert.are.same({'net.', {forward = 2, backward = 2}}, {copy.prefix, copy.counts})
      assert.is_true(copy.times.forward >= 0)
   end)
end)
