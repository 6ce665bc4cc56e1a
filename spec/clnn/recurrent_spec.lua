require 'clnn'
local reference = require 'spec.clnn.recurrent_reference'

local function random(...)
   return torch.randn(...):float():cl()
end

local function assertClose(expected, actual, tolerance)
   assert.same(expected:size():totable(), actual:size():totable())
   local difference = (expected:double() - actual:double()):abs():max()
   assert.is_true(difference <= (tolerance or 1e-5), 'differs by ' .. difference)
end

-- Holds a layer's output against the reference, and each of its gradients against the reference's central difference
-- along a random direction. `given` names the initial states that are passed in.
local function check(class, batch, steps, hidden, given)
   local layer, gradOutput = nn[class](3, hidden), random(batch, steps, hidden)
   layer.bias:copy(torch.randn(layer.bias:size()))
   local tensors = {weight = layer.weight, bias = layer.bias, x = random(steps, batch, 3):transpose(1, 2)}
   local input, values = {}, {h0 = torch.zeros(batch, hidden):totable(), c0 = torch.zeros(batch, hidden):totable()}
   for i, name in ipairs(given) do
      tensors[name] = random(batch, hidden)
      input[i] = tensors[name]
   end
   input[#given + 1] = tensors.x
   for name, tensor in pairs(tensors) do values[name] = tensor:double():totable() end

   assertClose(torch.DoubleTensor(reference(class, values)), layer:forward(input))
   local gradInput = layer:backward(input, gradOutput, 0.5)
   local gradients = {weight = layer.gradWeight:double():mul(2), bias = layer.gradBias:double():mul(2)}
   for i, gradient in ipairs(gradInput) do gradients[given[i] or 'x'] = gradient:double() end

   for name, tensor in pairs(tensors) do
      local direction, original = torch.randn(tensor:size()):double(), values[name]
      local function lossAt(shift)
         values[name] = tensor:double():add(shift, direction):totable()
         return torch.DoubleTensor(reference(class, values)):dot(gradOutput:double())
      end
      local slope = (lossAt(1e-5) - lossAt(-1e-5)) / 2e-5
      values[name] = original
      assert.near(slope, gradients[name]:dot(direction), 1e-4 * math.max(1, math.abs(slope)), name)
   end
end

for class, states in pairs{ClRNN = {'h0'}, ClGRU = {'h0'}, ClLSTM = {'c0', 'h0'}} do
   describe('nn.' .. class, function()
      before_each(function() torch.manualSeed(3) end)

      -- On a GPU, a hidden size that is a multiple of 4 takes one launch for the sequence, and any other one a step.
      it('matches a double-precision reference and its finite differences', function()
         check(class, 2, 4, 20, states)
         check(class, 3, 3, 11, states)
         check(class, 2, 3, 8, {})
         check(class, 1, 1, 3, {})
      end)

      it('carries its state from one call to the next until it is reset', function()
         local layer, x = nn[class](3, 8), random(2, 6, 3)
         local whole = layer:forward(x):clone()
         layer.remember_states = true
         layer:resetStates()
         assertClose(whole:narrow(2, 1, 2), layer:forward(x:narrow(2, 1, 2)))
         local resumed = {layer:finalStates()}
         assertClose(whole:narrow(2, 3, 4), layer:forward(x:narrow(2, 3, 4)))
         resumed[#resumed + 1] = x:narrow(2, 3, 4)
         assertClose(whole:narrow(2, 3, 4), layer:forward(resumed))
         assert.error_matches(function() layer:forward(random(1, 2, 3)) end, 'batch of 2.*resetStates')
         layer:resetStates()
         assertClose(whole, layer:forward(x))
      end)
   end)
end

describe('a recurrent layer', function()
   it('takes h0 without c0', function()
      check('ClLSTM', 2, 3, 8, {'h0'})
   end)

   it('gives the same gradients in two phases as in one', function()
      local layer, x, gradOutput = nn.ClLSTM(3, 8), random(2, 3, 3), random(2, 3, 8)
      layer:forward(x)
      layer:backward(x, gradOutput)
      local once = layer.gradWeight:clone()
      layer:forward(x)
      layer:accGradParameters(x, gradOutput)
      assertClose(once:mul(2), layer.gradWeight)
   end)

   it('saves no workspace', function()
      local layer, x = nn.ClLSTM(3, 8), random(4, 50, 3)
      local fresh = #torch.serialize(layer)
      layer:backward(x, layer:forward(x))
      local results = 4 * (layer.output:nElement() + layer.gradInput:nElement())
      assert.near(fresh + results, #torch.serialize(layer), 400)
      assertClose(layer.output, layer:clone():forward(x))
   end)

   it('holds nothing of OpenCL after :float(), and runs on the host', function()
      local layer, x = nn.ClGRU(3, 8), random(2, 3, 3)
      local expected = layer:forward(x):clone()
      assert.is_nil(torch.serialize(layer:float()):find('torch.Cl', 1, true))
      assertClose(expected, layer:forward(x:float()))
      assertClose(expected, layer:cl():forward(x))
   end)

   it('names the argument and the shapes when given a wrong one', function()
      local layer, x = nn.ClLSTM(3, 8), random(2, 3, 3)
      assert.error_matches(function() layer:forward(random(2, 3, 4)) end, 'nn.ClLSTM: the input .*NxTx3.*2x3x4')
      assert.error_matches(function() layer:forward(x:float()) end, 'got a torch.FloatTensor')
      assert.error_matches(function() layer:forward{random(3, 8), x} end, 'h0 .*2x8.*3x8')
      assert.error_matches(function() layer:backward(x, random(2, 3, 8)) end, 'forward pass first')
      layer:forward(x)
      assert.error_matches(function() layer:backward(x, random(2, 3, 7)) end, 'gradOutput .*2x3x8.*2x3x7')
      assert.error_matches(function() nn.ClRNN(3) end, 'positive input and hidden sizes')
   end)
end)
