require 'cltorch.torch'
require 'nngraph'
local support = require 'spec.standalone.support'

local itStandalone, failure = support.itStandalone, support.raised

describe('nn.Module', function()
   it('flattens shared parameters once and leaves out unused storage', function()
      local first = nn.Linear(2, 2)
      first.weight = torch.range(1, 10):narrow(1, 4, 4):view(2, 2)
      local second = first:clone('weight', 'gradWeight')
      local values, gradients = nn.Sequential():add(first):add(second):getParameters()
      assert.same({8, 8}, {values:nElement(), gradients:nElement()})
      assert.same({4, 5, 6, 7}, values:narrow(1, 1, 4):totable())
      values[1] = 9
      assert.same({9, 9}, {first.weight[1][1], second.weight[1][1]})
   end)

   itStandalone('lines a strided parameter up with its gradient, and keeps it shared', function()
      local wide = torch.range(1, 8):view(2, 4)
      for _, weight in ipairs{wide:narrow(2, 2, 2), torch.Tensor{{2, 6}, {3, 7}}:t()} do
         local first = nn.Linear(2, 2, false)
         first.weight = weight
         first.gradWeight:copy(-weight)
         local second = first:clone('weight', 'gradWeight')
         local values, gradients = nn.Sequential():add(first):add(second):getParameters()
         assert.same({{2, 3, 6, 7}, {-2, -3, -6, -7}}, {values:totable(), gradients:totable()})
         values[2] = 9
         assert.same({9, 9}, {first.weight[1][2], second.weight[1][2]})
      end
   end)

   it('keeps weights tied through a transposition', function()
      local encoder, decoder = nn.Linear(2, 3, false), nn.Linear(3, 2, false)
      decoder.weight, decoder.gradWeight = encoder.weight:t(), encoder.gradWeight:t()
      nn.Sequential():add(encoder):add(decoder):getParameters():range(1, 6)
      assert.same({{1, 3, 5}, {2, 4, 6}}, decoder.weight:totable())
   end)

   it('does not serialise the tensors that a clone shares', function()
      local net = nn.Sequential():add(nn.Linear(300, 200)):add(nn.Sequential():add(nn.Linear(200, 100)))
      local Storage, written = torch.getmetatable(torch.type(net.modules[1].weight:storage())), 0
      local write = Storage.write
      function Storage:write(file)
         written = written + self:size()
         return write(self, file)
      end
      local _, copy = pcall(net.clone, net, 'weight', 'gradWeight')
      Storage.write = write
      assert.equal(2 * (200 + 100), written)
      for i, layer in ipairs(copy:findModules 'nn.Linear') do
         local original = net:findModules 'nn.Linear'[i]
         assert.is_true(layer.weight:isSetTo(original.weight) and not rawequal(layer.weight, original.weight))
         assert.is_true(layer.bias:equal(original.bias) and not layer.bias:isSetTo(original.bias))
         for name in pairs(layer) do assert.is_not_nil(original[name]) end
      end
   end)

   itStandalone('gives a clone its own copy of a weight that `share` does not reach', function()
      local holder = nn.Linear(2, 3)
      holder.inner = nn.Linear(3, 4)
      local copy = holder:clone('weight')
      assert.is_true(copy.weight:isSetTo(holder.weight))
      assert.is_true(copy.inner.weight:equal(holder.inner.weight))
      assert.is_false(copy.inner.weight:isSetTo(holder.inner.weight))
   end)

   it('adds nothing to a container for nil', function()
      assert.equal(1, nn.ConcatTable():add(nil):add(nn.Exp()):add(nil):size())
   end)

   it('runs as many branches of a Parallel as the input has slices', function()
      local net, input = nn.Parallel(1, 1):add(nn.MulConstant(2)):add(nn.MulConstant(3)), torch.Tensor{{1, 2}}
      assert.are.same({2, 4}, net:forward(input):totable())
      assert.are.same({{2, 2}}, net:backward(input, torch.ones(2)):totable())
   end)

   it("spends one element on the gradient of a transposed convolution's size input", function()
      local layer, input = nn.SpatialFullConvolution(1, 1, 3, 3, 2, 2), {torch.ones(1, 2, 2), torch.ones(6, 6)}
      local gradient = layer:backward(input, layer:forward(input))[2]
      assert.are.same({{0}, {6, 6}}, {gradient:storage():totable(), gradient:size():totable()})
   end)

   it("takes a number for the length of an IndexLinear's only sample", function()
      local layer, keys, values = nn.IndexLinear(4, 2), torch.LongTensor{3, 1}, torch.Tensor{2, 5}
      layer.weight:copy(torch.range(1, 8))
      assert.are.same({15, 22}, layer:forward{keys, values, 2}:view(-1):totable())
   end)

   it('has a decorator that finds where a NaN arose', function()
      local layer = nn.NaN(nn.Log(), 7)
      assert.matches('output of.*nn.NaN%(7%) @ nn.Log', failure(layer.forward, layer, torch.Tensor{-1}))
      assert.matches('input of', failure(layer.forward, layer, torch.Tensor{0 / 0}))
   end)

   it('keeps sharing through a change of type', function()
      local first = nn.Linear(2, 2)
      local net = nn.Sequential():add(first):add(first:clone('weight')):float()
      first.weight:fill(3)
      assert.equal('torch.FloatTensor', net:type())
      assert.equal(12, net:get(2).weight:sum())
   end)

   it("clears its state without touching the caller's tensors", function()
      local input, net = torch.ones(3), nn.Sequential():add(nn.Identity())
      net:forward(input)
      assert.equal(0, net:clearState().output:nElement())
      assert.equal(3, input:nElement())
   end)

   it('finds and replaces modules at any depth', function()
      local inner = nn.Sequential():add(nn.Exp())
      local net = nn.Sequential():add(nn.Log()):add(inner)
      assert.equal(inner, select(2, net:findModules('nn.Exp'))[1])
      net:replace(function(module) return torch.type(module) == 'nn.Exp' and nn.Identity() or module end)
      assert.equal('nn.Identity', torch.type(net:listModules()[4]))
   end)

   it('gives the length of a Sequential, also after a removal and through a file', function()
      local net = nn.Sequential():add(nn.Exp()):add(nn.Log())
      net:insert(nn.Identity(), 1)
      assert.equal(3, #net)
      net:remove()
      assert.same({2, 2}, {#net, #net:clone()})
   end)

   it("lends a decorator's methods to a class of another parentage", function()
      if not nn.Decorator then return pending 'this nn has no Decorator' end
      local wrapper, inner = nn.Container(), nn.Mul()
      nn.Decorator.decorate(wrapper:add(inner))
      inner.weight:fill(3)
      wrapper:zeroGradParameters()
      assert.same({6}, wrapper:forward(torch.Tensor{2}):totable())
      assert.same({15}, wrapper:backward(torch.Tensor{2}, torch.Tensor{5}):totable())
      assert.same({10}, inner.gradWeight:totable())
   end)

   itStandalone('says what to do with a tensor of integers, and where', function()
      local net = nn.Sequential():add(nn.Identity()):add(nn.Tanh())
      assert.matches('module 2 %(nn.Tanh%).*LongTensor.*:float%(%)', failure(net.forward, net, torch.LongTensor{1}))
   end)

   it('leaves the names of other packages nil', function()
      assert.is_nil(nn.Sequencer)
   end)
end)

describe('nn.gModule', function()
   local function network()
      local x, y = nn.Identity()(), nn.Identity()()
      return nn.gModule({x, y}, {nn.CMulTable(){nn.Linear(2, 2)(x):annotate{name = 'project'}, y}})
   end

   it('runs the same after a change of type and a round trip through a file', function()
      local net, input = network(), {torch.randn(2), torch.randn(2)}
      local expected = net:forward(input):clone()
      local copy = torch.deserialize(torch.serialize(net:float()))
      assert.near(0, copy:forward{input[1]:float(), input[2]:float()}:double():dist(expected), 1e-6)
   end)

   it('rejects an unused input, an unused part of a split and a wrong number of inputs', function()
      local x, y = nn.Identity()(), nn.Identity()()
      assert.has_error(function() nn.gModule({x, y}, {nn.Exp()(x)}) end)
      local whole = nn.Identity()()
      assert.has_error(function() nn.gModule({whole}, {(whole:split(2))}) end)
      assert.has_error(function() network():forward{torch.ones(2)} end)
   end)

   itStandalone('names the node that failed', function()
      assert.matches("nn.Linear node 'project' made at .*module_spec",
         failure(function() network():forward{torch.ones(3), torch.ones(2)} end))
   end)
end)
