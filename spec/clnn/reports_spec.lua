-- What users of the 2016 clnn reported, and the files that it wrote.

local support = require 'spec.clnn.support'

local T, near = torch.ClTensor, support.near

local function unit(module)
   module.weight:fill(1)
   module.bias:zero()
   return module:cl()
end

describe('clnn, where its users had trouble:', function()
   it('serves a current nn', function()
      near({2, 3}, nn.Abs():cl():forward(T{-2, 3}))
      assert.are.equal(require('nn.THNN').kernels['torch.ClTensor'], T(1).THNN)
      assert.is_truthy(nn.Decorator)
      assert.are.equal(2, nn.Unsqueeze(1):cl():forward(T{1, 2}):dim())
   end)

   it('has the layers that fast-neural-style and others asked for', function()
      near({2, 1, 2, 3, 2}, nn.SpatialReflectionPadding(1, 1, 0, 0):cl():forward(T{{{1, 2, 3}}}))
      near({1, 1, 2, 2, 1, 1, 2, 2}, unit(nn.SpatialFullConvolution(1, 1, 2, 2, 2, 2)):forward(T{{{1, 2}}}))
      near({-1, 1}, unit(nn.SpatialBatchNormalization(1)):forward(T{1, 3}:view(2, 1, 1, 1)))
      near({7, 7, 7, 7}, nn.SpatialUpSamplingNearest(2):cl():forward(T{{{7}}}))
      near({3, 5}, unit(nn.TemporalConvolution(1, 1, 2)):forward(T{{1}, {2}, {3}}))
   end)

   it("takes a LookupTable's indices from the host", function()
      local lookup, indices = nn.LookupTable(3, 1):cl(), torch.LongTensor{2, 2, 3}
      lookup:zeroGradParameters()
      lookup:forward(indices)
      lookup:backward(indices, T{{1}, {2}, {4}})
      near({0, 3, 4}, lookup.gradWeight)
   end)

   it("runs torch-rnn's LookupTable in a few launches, without reading back", function()
      local lookup, indices = nn.LookupTable(65, 64):cl(), torch.Tensor(50, 50):random(65):cl()
      local cost = support.cost(function() lookup:backward(indices, lookup:forward(indices)) end)
      assert.are.equal(0, cost.readbacks)
      assert.is_true(cost.launches <= 8)
   end)

   it("gives char-rnn's first loss", function()
      local scores = nn.LogSoftMax():cl():forward(T(50, 65):zero())
      assert.is_near(math.log(65), (nn.ClassNLLCriterion():cl():forward(scores, T(50):fill(1))), 1e-5)
   end)

   it("gives the CPU's results for neural-style's layers", function()
      local net = nn.Sequential():add(nn.SpatialConvolution(3, 8, 3, 3, 1, 1, 1, 1)):add(nn.ReLU(true))
      net:add(nn.SpatialMaxPooling(3, 3, 2, 2):ceil())
      local input = torch.randn(3, 18, 13)
      local output = net:forward(input):clone()
      local gradInput = net:updateGradInput(input, output:clone()):clone()
      near(output, net:cl():forward(input:cl()))
      near(gradInput, net:updateGradInput(input:cl(), output:cl()))
   end)

   it('leaves nothing of the device in a converted network', function()
      local net = nn.Sequential():add(nn.Linear(2, 2)):add(nn.LogSoftMax()):cl()
      net:forward(T{{1, 2}})
      assert.is_nil(torch.serialize(net:double()):find('torch.Cl', 1, true))
   end)

   it('names an operation that it lacks', function()
      assert.matches('no operation Novel_updateOutput', support.raised(function() T(1).THNN.Novel_updateOutput() end))
      assert.matches('no operation Novel_updateOutput', support.raised(function() T(1).nn.Novel_updateOutput() end))
   end)

   it('has none of the old defects', function()
      near({-2, 1, 3}, nn.HardTanh(-2, 3):cl():forward(T{-5, 1, 5}))
      near({2}, nn.Sqrt(3):cl():forward(T{1}))
      local criterion = nn.MSECriterion():cl()
      criterion:forward(T{1, 3}, T{0, 0})
      assert.are.equal(5, criterion.output)
      local narrow = nn.Narrow(1, 1, 1):cl()
      narrow:backward(T{1, 2}, T{1}):fill(9)
      near({4, 0, 0}, narrow:backward(T{1, 2, 3}, T{4}))
   end)
end)

describe('a network saved by the 2016 clnn', function()
   it('gives its stored values, also after a round trip through a new file', function()
      local saved = torch.load 'spec/fixtures/checkpoints/convnet.t7'
      for _, net in ipairs{saved.net, torch.deserialize(torch.serialize(saved.net:clone():float())):cl()} do
         near(saved.output, net:forward(saved.input:cl()))
         near(saved.gradInput, net:backward(saved.input:cl(), saved.output:cl()))
      end
   end)

   it('may hold fields that nothing uses now', function()
      local lookup, criterion, indices = nn.LookupTable(3, 2):cl(), nn.ClassNLLCriterion():cl(), T{3, 1}
      lookup.size, lookup.batchSize = torch.LongStorage{9, 9}, torch.LongStorage(3)
      lookup.nBackward, lookup.inputs = 4, {}
      lookup.paddingValue, lookup._input, lookup._count = nil, nil, nil
      criterion.buffer, criterion.target, criterion.ignoreIndex = T(7, 1), T(7), nil
      lookup.weight:copy(T{1, 2, 3, 4, 5, 6})
      lookup:zeroGradParameters()
      assert.are.equal(-3.5, (criterion:forward(lookup:forward(indices), T{2, 1})))
      lookup:backward(indices, criterion:backward(lookup.output, T{2, 1}))
      near({-0.5, 0, 0, 0, 0, -0.5}, lookup.gradWeight)
   end)
end)
