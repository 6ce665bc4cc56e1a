require 'clnn'
local support = require 'spec.support'

-- With one device the same code runs, but nothing has to move. POCL_DEVICES='pthread pthread' gives PoCL two.
local first, second = 1, math.min(2, cltorch.getDeviceCount())

local function assertClose(expected, actual)
   assert.same(expected:size():totable(), actual:size():totable())
   assert.near(0, expected:double():dist(actual:double()), 1e-5 * (1 + expected:norm()))
end

local function onFirst(tensor)
   return cltorch.withDevice(first, function() return tensor:cl() end)
end

-- Networks of plain tensor arithmetic, which the host can run for comparison.
local function network()
   return nn.Sequential():add(nn.Linear(3, 4)):add(nn.Exp()):add(nn.Linear(4, 2))
end

-- Runs both networks and compares their outputs and every gradient.
local function compare(host, device, input, deviceInput)
   host:zeroGradParameters()
   device:zeroGradParameters()
   assertClose(host:forward(input), device:forward(deviceInput))
   local gradOutput = torch.randn(host.output:size())
   local expected, actual = host:backward(input, gradOutput), device:backward(deviceInput, onFirst(gradOutput))
   for i, gradient in ipairs(torch.isTensor(expected) and {expected} or expected) do
      assertClose(gradient, torch.isTensor(actual) and actual or actual[i])
   end
   local _, gradients = device:parameters()
   for i, gradient in ipairs(select(2, host:parameters())) do assertClose(gradient, gradients[i]) end
end

describe('with several devices', function()
   before_each(function() torch.manualSeed(5) end)
   if second == first then pending('moves tensors between them (there is only one device)') end

   describe('nn.GPU', function()
      local function split(host)
         return nn.Sequential():add(nn.GPU(host:get(1):clone(), first)):add(nn.GPU(nn.Exp(), second))
            :add(nn.GPU(host:get(3):clone():cl(), second, first)):cl()
      end

      it('gives the results of one device, with everything where it belongs', function()
         local host, input = network(), torch.randn(5, 3)
         local net = split(host)
         compare(host, net, input, onFirst(input))
         assert.same({second, second, first, first}, {net:get(3):get(1).weight:getDevice(),
            net:get(2).output:getDevice(), net.output:getDevice(), net:get(2).gradInput:getDevice()})
      end)

      it('stays on its device through a file, and runs on the host after :float()', function()
         local host, input = network(), torch.randn(5, 3)
         local net = torch.deserialize(torch.serialize(split(host)))
         assert.equal(second, net:get(3):get(1).weight:getDevice())
         assertClose(host:forward(input), net:forward(onFirst(input)))
         assert.is_nil(torch.serialize(net:float()):find('torch.Cl', 1, true))
         assertClose(host.output, net:forward(input:float()))
      end)
   end)

   describe('nn.DataParallelTable', function()
      it('trains as one device would, on uneven and tiny batches', function()
         local host = network()
         local parallel = nn.DataParallelTable(1):add(host:clone():cl(), {first, second})
         local parameters, gradients = parallel:getParameters()
         for _, samples in ipairs{5, 1, 4} do
            local input = torch.randn(samples, 3)
            compare(host, parallel, input, onFirst(input))
            host:updateParameters(0.1)
            parameters:add(-0.1, gradients)
         end
      end)

      it('splits tables, and works inside a container', function()
         local host = nn.Sequential():add(nn.CMulTable()):add(network())
         local parallel = nn.Sequential():add(nn.DataParallelTable(1):add(host:clone(), {second, first})):cl()
         local input = {torch.randn(4, 3), torch.randn(4, 3)}
         compare(host, parallel, input, {onFirst(input[1]), onFirst(input[2])})
         assert.equal(second, parallel.output:getDevice())
      end)

      it('splits each tensor by its own length', function()
         local host = nn.ParallelTable():add(nn.Linear(3, 2)):add(nn.Linear(3, 2)):add(nn.Linear(3, 2))
         local parallel = nn.DataParallelTable(1):add(host:clone():cl(), {first, second})
         local input, onDevice = {torch.randn(3, 3), torch.randn(6, 3), torch.randn(7, 3)}, {}
         for i, tensor in ipairs(input) do onDevice[i] = onFirst(tensor) end
         local expected = host:backward(input, host:forward(input))
         for i, gradient in ipairs(parallel:backward(onDevice, parallel:forward(onDevice))) do
            assertClose(host.output[i], parallel.output[i])
            assertClose(expected[i], gradient)
         end
      end)

      it('adds shared and overlapping gradients once', function()
         local function tied(type)
            torch.manualSeed(1)
            local a, b, c = nn.Linear(3, 3):type(type), nn.Linear(3, 3):type(type), nn.Linear(3, 3):type(type)
            b:share(a, 'weight', 'gradWeight')
            c.weight:set(a.weight:t())
            c.gradWeight:set(a.gradWeight:t())
            return nn.Sequential():add(a):add(b):add(c):type(type)
         end
         local parallel = nn.DataParallelTable(1):add(tied 'torch.ClTensor', {first, second, second})
         local input = torch.randn(7, 3)
         for _ = 1, 2 do compare(tied 'torch.DoubleTensor', parallel, input, onFirst(input)) end
      end)

      it('reads back no more for many parameters than for few', function()
         local function readbacks(layers)
            local net = nn.Sequential()
            for _ = 1, layers do net:add(nn.Linear(3, 3)) end
            local parallel, input = nn.DataParallelTable(1):add(net:cl(), {first, second}), onFirst(torch.randn(4, 3))
            parallel:forward(input)
            return support.cost(function() parallel:backward(input, input) end).readbacks
         end
         assert.equal(readbacks(1), readbacks(10))
      end)

      -- Each changes a network whose copies have already run.
      for title, change in pairs{
         weights = function(net) net:get(1).weight:mul(-2) end,
         ['frozen weights'] = function(net) net:get(4).weight:mul(-2) end,
         ['a replaced weight'] = function(net) net:get(1).weight = net:get(1).weight * 3 end,
         statistics = function(net) net:get(2).running_mean:add(1) end,
         ['a setting'] = function(net) net:get(3).constant_scalar = 5 end,
         ['the modules'] = function(net) net:add(nn.Tanh():type(net:get(1).weight:type())) end,
      } do
         it('follows a change of ' .. title .. ' in evaluation', function()
            local host = nn.Sequential():add(nn.Linear(3, 4)):add(nn.BatchNormalization(4)):add(nn.MulConstant(2))
            host:add(nn.Linear(4, 2))
            local net, input = host:clone():cl(), torch.randn(4, 3)
            net:get(4).parameters = function() end
            local parallel = nn.DataParallelTable(1):add(net, {first, second})
            for _, evaluated in ipairs{host, parallel} do evaluated:evaluate() end
            assertClose(host:forward(input), parallel:forward(onFirst(input)))
            for _, changed in ipairs{host, net} do cltorch.withDevice(first, function() change(changed) end) end
            assertClose(host:forward(input), parallel:forward(onFirst(input)))
         end)
      end

      -- A class of the user's, with settings that are no parameters, and a buffer with NaNs that nothing reads.
      local Masked = torch.class('MaskedForSpec', 'nn.Module')
      function Masked:__init()
         nn.Module.__init(self)
         self.mask, self.options = torch.ones(1, 3), {factor = 2, shifts = {torch.zeros(1, 3)}}
         self.inner, self.kept, self.unused = nn.MulConstant(2), torch.Tensor(), torch.Tensor{0 / 0}
      end
      function Masked:updateOutput(input)
         self.kept:resizeAs(input):copy(input)
         self.output:cmul(self.inner:forward(input), self.mask:expandAs(input)):mul(self.options.factor)
         return self.output:add(self.options.shifts[1]:expandAs(input))
      end
      function Masked:updateGradInput(input, gradOutput)
         return self.gradInput:cmul(gradOutput, self.kept):cmul(self.mask:expandAs(input))
      end

      for title, change in pairs{
         ['a tensor'] = function(module) module.mask[1][2] = 0 end,
         ['a tensor in a table'] = function(module) module.options.shifts[1]:add(3) end,
         ['a number in a table'] = function(module) module.options.factor = -1 end,
         ['a module that is not listed'] = function(module) module.inner.constant_scalar = 7 end,
      } do
         it('follows an edit of ' .. title .. ", in a user's class", function()
            local host, net, input = Masked.new(), Masked.new():cl(), torch.randn(5, 3)
            local parallel = nn.DataParallelTable(1):add(net, {first, second})
            for _, step in ipairs{'before', 'between', 'none'} do
               assertClose(host:forward(input), parallel:forward(onFirst(input)))
               if step == 'between' then for _, module in ipairs{host, net} do module.mask:mul(2) end end
               assertClose(host:backward(input, input), parallel:backward(onFirst(input), onFirst(input)))
               if step == 'before' then for _, module in ipairs{host, net} do change(module) end end
            end
         end)
      end

      it('follows an update between its two passes', function()
         local host, input, gradient = network(), torch.randn(4, 3), torch.randn(4, 2)
         local parallel = nn.DataParallelTable(1):add(host:clone():cl(), {first, second})
         host:forward(input)
         parallel:forward(onFirst(input))
         for _, net in ipairs{host, parallel} do net:parameters()[3]:mul(-2) end
         assertClose(host:updateGradInput(input, gradient), parallel:updateGradInput(onFirst(input), onFirst(gradient)))
      end)

      it('updates the features of every share of a SparseLinear', function()
         local host = nn.SparseLinear(4, 2)
         local parallel = nn.DataParallelTable(1):add(host:clone():cl(), {first, second})
         local input, gradient = torch.Tensor{{{1, 2}}, {{3, 5}}}, torch.ones(2, 2)
         for net, place in pairs{[host] = torch.Tensor.clone, [parallel] = onFirst} do
            net:zeroGradParameters()
            net:forward(place(input))
            net:backward(place(input), place(gradient))
            net:updateParameters(1)
         end
         assertClose(host.weight, parallel:get(1).weight)
      end)

      it('lets a program reach each copy, also after it has been saved', function()
         local parallel = nn.DataParallelTable(1):add(network():cl(), {first, second})
         for _, container in ipairs{parallel, parallel:clone()} do
            local function deviceOf(module) return module:get(1).weight:getDevice() end
            assert.same({first, second}, container.impl:exec(deviceOf))
            assert.equal(container:get(1), container.impl:exec(function(module) return module end, 1)[1])
         end
      end)

      it('saves one copy of its module', function()
         local host, input = network(), torch.randn(4, 3)
         local parallel = nn.DataParallelTable(1):add(host:clone():cl(), {first, second})
         parallel:forward(onFirst(input))
         local saved = torch.serialize(parallel)
         assert.equal(1, select(2, saved:gsub('nn%.Exp', '')))
         assertClose(host:forward(input), torch.deserialize(saved):forward(onFirst(input)))
         assertClose(host.output, parallel:float():forward(input:float()))
      end)

      it('explains a missing module, device or forward pass', function()
         local input = onFirst(torch.randn(4, 3))
         assert.error_matches(function() nn.DataParallelTable(1):add(network()) end, 'a device is a number from 1')
         assert.error_matches(function() nn.DataParallelTable(1):cl():forward(input) end, 'no module')
         assert.error_matches(function() nn.DataParallelTable(1):add(network():cl(), 1):backward(input, input) end,
            'forward pass first')
      end)
   end)
end)
