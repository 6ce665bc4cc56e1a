-- What may happen to a module between its forward and its backward pass.

local support = require 'spec.clnn.support'
local Set = require 'pl.Set'
local Trial = require 'clnn.test.trial'
local check = require 'clnn.test.check'
local named = require('clcore.elements').named
local values = require 'clnn.test.values'

local near = support.near
local FLOATS, DOUBLES = torch.getmetatable 'torch.ClTensor', torch.getmetatable 'torch.DoubleTensor'

local function trialOf(case, element)
   torch.manualSeed(1)
   return Trial.new(case, check.builder(case), element and {element = element})
end

local function gradientsOf(trial, class, output)
   local list = support.gradients(trial.module, trial.placedInput, trial.placedTarget, class, output)
   -- Without doGradInput, Torch7's SparseLinear gives a tensor that it has not filled.
   if trial.case.name == 'SparseLinear/padded' and not torch._standalone then table.remove(list, 1) end
   return list
end

describe('an in-place module', function()
   local READ_OUTPUT = Set{
      'Cosine', 'ELU', 'Exp', 'FeatureLPPooling', 'L1Penalty', 'LogSoftMax', 'Sigmoid', 'SoftMax', 'SoftMin',
      'SoftPlus', 'SpatialCrossMapLRN', 'SpatialLPPooling', 'SpatialLogSoftMax', 'SpatialSoftMax', 'Sqrt', 'Tanh',
   }

   -- How the gradients change if the output is overwritten.
   local function effect(case, element)
      local plain, overwritten = trialOf(case, element), trialOf(case, element)
      if plain.isCriterion then return end
      for _, trial in ipairs{plain, overwritten} do
         torch.manualSeed(2)
         trial:forward()
      end
      values.map(overwritten.module.output, function(output) return output:fill(7) end)
      local class = element and FLOATS or DOUBLES
      return support.difference(gradientsOf(overwritten, class), gradientsOf(plain, class))
   end

   it('may follow each layer but those that read their output again', function()
      assert.are.same({}, support.faultsOfCases(function(case, name)
         return not READ_OUTPUT[name] and effect(case, named.Float) or nil
      end, 2))
   end)

   local inTorch7 = support.itIf(not torch._standalone, 'Torch7')
   inTorch7("may follow none of those on Torch7's CPU either", function()
      assert.are.same({}, support.faultsOfCases(function(case, name)
         return READ_OUTPUT[name] and not effect(case) and 'it does not read its output' or nil
      end, 1))
   end)

   for _, name in ipairs{'ClLSTM', 'ClGRU', 'ClRNN'} do
      it('gives the gradients of an ordinary one after ' .. name, function()
         local function gradients(inplace)
            torch.manualSeed(1)
            local net = nn.Sequential():add(nn[name](4, 4)):add(nn.Dropout(0.5, false, inplace)):add(nn.ReLU(inplace))
            local input = torch.randn(2, 5, 4):cl()
            net:cl():forward(input)
            return support.gradients(net, input, nil, FLOATS)
         end
         assert.is_nil(support.difference(gradients(true), gradients(false)))
      end)
   end
end)

describe('a conversion', function()
   local function convert(trial, element)
      if element then trial.module[element.method](trial.module) else trial.module:double() end
      trial.place = trialOf(trial.case, element).place
      trial.placedInput, trial.placedTarget = trial:placed(trial.input), trial:placed(trial.target)
   end

   -- These may raise an error instead: their forward pass cannot simply be repeated, or Torch7 clears them.
   local MAY_RAISE = Set{
      'Bottle', 'DistanceRatioCriterion', 'DontCast', 'LayerNormalization', 'SpatialFractionalMaxPooling',
      'SpatialMaxUnpooling', 'VolumetricFractionalMaxPooling', 'VolumetricMaxUnpooling',
   }

   -- What an earlier pass in another place has left must not be used.
   local function runElsewhere(trial, way)
      local input = trial.input
      convert(trial, way.to)
      trial.input = values.map(input, function(tensor)
         local holdsIndices = torch.eq(tensor:double(), tensor:double():clone():floor()):max() == 1
         return holdsIndices and tensor or tensor * 0.5
      end)
      trial:forward()
      trial.input = input
      convert(trial, way.from)
   end

   for title, way in pairs{['to the device'] = {to = named.Float}, ['to the host'] = {from = named.Float}} do
      it(title .. ' leaves the gradients of every class as they were', function()
         assert.are.same({}, support.faultsOfCases(function(case, name)
            local staying, moving = trialOf(case, way.from), trialOf(case, way.from)
            if not (case.state or case.finish) then runElsewhere(moving, way) end
            for _, trial in ipairs{staying, moving} do
               torch.manualSeed(2)
               trial:forward()
            end
            convert(moving, way.to)
            local ran, got = pcall(gradientsOf, moving, way.to and FLOATS or DOUBLES, staying.module.output)
            if not ran then return not MAY_RAISE[name] and got or nil end
            return support.difference(got, gradientsOf(staying, way.from and FLOATS or DOUBLES), case.tolerance)
         end, 2))
      end)
   end

   it('to halves keeps the indices of a large plane, and the planes of a large table', function()
      local pooling, input = nn.ClSpatialMaxPooling(70, 70), torch.ClTensor(1, 70, 70):zero()
      input[1][70][69] = 1
      pooling:forward(input)
      near(input, pooling:clHalf():backward(input:clHalf(), torch.ClHalfTensor{{{1}}}))

      local map = nn.SpatialConvolutionMap(torch.Tensor{{2049, 1}}, 1, 1)
      map.weight:fill(1)
      map.bias:zero()
      input = torch.ClHalfTensor(2049, 1, 1):zero()
      input[2049] = 5
      near({5}, map:clHalf():forward(input))
   end)

   it("keeps a recurrent layer's pass and remembered states", function()
      local staying, input = nn.ClLSTM(3, 4), torch.randn(2, 5, 3):cl()
      staying.remember_states = true
      local moving = staying:clone()
      for _, layer in ipairs{staying, moving} do layer:forward(input) end
      assert.is_nil(torch.serialize(moving:float()):find('torch.Cl', 1, true))
      moving:cl()
      assert.is_nil(support.difference(support.gradients(moving, input, nil, FLOATS),
         support.gradients(staying, input, nil, FLOATS)))
      local loaded, fresh = torch.deserialize(torch.serialize(staying)), staying:clone():clearState()
      near(staying:forward(input), moving:forward(input))
      near(staying.output, loaded:forward(input))
      near(fresh:forward(input:sub(1, 1)), staying:clone():forward(input:sub(1, 1)))
   end)

   it("keeps IndexLinear's gradients, as clearState does", function()
      local function trained(between)
         local layer = nn.IndexLinear(5000, 2):cl()
         for _, keys in ipairs{{1, 4099}, {4099, 7}} do
            local input = {{torch.LongTensor(keys)}, {layer.weight.new{1, 2}}}
            layer:forward(input)
            layer:backward(input, layer.weight.new{{1, 3}})
            between(layer)
         end
         layer:updateParameters(1)
         return layer.weight:double():index(1, torch.LongTensor{1, 7, 4099})
      end
      for _, between in ipairs{
         function() end, function(layer) layer:float():cl() end, function(layer) layer:float() end,
         function(layer) layer:clHalf() end, function(layer) layer:clearState() end,
      } do
         near({-1, -3, -2, -6, -3, -9}, trained(between))
      end
   end)
end)
