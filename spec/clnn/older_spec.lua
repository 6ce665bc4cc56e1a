-- Modules saved by older versions of nn. The fixture holds each as `bytes` of torch.serialize, under the expression
-- that made it in torch/nn as that was in `year`.

local support = require 'spec.clnn.support'

local saved, near = torch.load 'spec/fixtures/checkpoints/older-nn.t7', support.near

local function old(expression)
   return torch.deserialize(saved[expression].bytes)
end

local function pass(module, input, target)
   module:cl()
   if target then return torch.Tensor{(module:forward(input, target))}, module:backward(input, target) end
   local output = module:forward(input):clone()
   return output, module:backward(input, output:clone())
end

local function expectSame(wanted, got, input, target)
   local results = {pass(got, input:cl(), target and target:cl())}
   for i, result in ipairs{pass(wanted, input:cl(), target and target:cl())} do
      assert.are.same(result:size():totable(), results[i]:size():totable())
      near(result, results[i])
   end
end

describe('a module saved by an older nn', function()
   torch.manualSeed(1)
   local image, rows, classes = torch.randn(2, 4, 4), torch.randn(3, 4), torch.Tensor{1, 4, 2}

   for expression, arguments in require('pl.tablex').sort{
      ['SpatialConvolution(2, 3, 3, 2)'] = {image}, ['SpatialConvolution(2, 3, 3, 3, 1, 1, 1)'] = {image},
      ['SpatialConvolutionMM(2, 3, 3, 2)'] = {image}, ['SpatialFullConvolution(2, 3, 3, 2)'] = {image},
      ['SpatialMaxPooling(2, 2)'] = {image}, ['SpatialAveragePooling(2, 2)'] = {image}, ['View(8)'] = {image},
      ['HardTanh()'] = {rows}, ['SoftPlus()'] = {rows}, ['Threshold()'] = {rows}, ['Mean(2)'] = {rows},
      ['Replicate(2)'] = {rows}, ['Padding(1, 2)'] = {rows}, ['Add(4)'] = {rows}, ['CMul(4)'] = {rows},
      ['WeightedEuclidean(4, 2)'] = {rows}, ['LookupTable(5, 2)'] = {classes},
      ['ClassNLLCriterion()'] = {rows, classes}, ['MultiMarginCriterion()'] = {rows, classes},
   } do
      it(("runs as today's does: %s of %d"):format(expression, saved[expression].year), function()
         local module, modern = old(expression), assert(loadstring('return nn.' .. expression))()
         for i, parameter in ipairs(modern.parameters and modern:parameters() or {}) do
            parameter:copy(module:parameters()[i])
         end
         expectSame(modern, module, unpack(arguments))
      end)
   end

   it('gets a running variance from its inverse deviation', function()
      -- It was saved with a mean of 1 and a variance of 4.
      local module = old 'SpatialBatchNormalization(2)'
      module.weight:fill(1)
      module:evaluate()
      near((image - 1) / 2, module:cl():forward(image:view(1, 2, 4, 4):cl()))
      assert.is_nil(module.running_std)
   end)

   it('takes the first weights of a subsampling that has a kernel for each plane', function()
      local module = nn.SpatialSubSampling(2, 2, 2, 2, 2)
      module.weight = torch.range(1, 8):view(2, 2, 2)
      assert.are.same({1, 2}, module:clone().weight:totable())
   end)

   it('keeps the samples last, where a class that nn has dropped had them', function()
      local net = nn.Sequential():add(old 'SpatialConvolutionCUDA(2, 3, 3, 3, 1, 1, 1)')
      net:add(old 'SpatialMaxPoolingCUDA(2, 2)')
      local modern, batch = nn.SpatialConvolution(2, 3, 3, 3, 1, 1, 1), torch.randn(5, 2, 4, 4)
      modern:share(net:get(1):get(2), 'weight', 'bias')
      local wanted = nn.SpatialMaxPooling(2, 2):cl():forward(modern:cl():forward(batch:cl()))
      near(wanted:permute(2, 3, 4, 1), net:cl():forward(batch:permute(2, 3, 4, 1):cl()))
      assert.is_nil(nn.SpatialConvolutionCUDA)
   end)

   it('turns the weight of a volumetric deconvolution round', function()
      local module = old 'VolumetricDeconvolution(2, 3, 2, 2, 2)'
      assert.are.same({2, 3, 2, 2, 2}, module.weight:size():totable())
      local wanted = module.weight[2] + module.bias:view(3, 1, 1, 1):expand(3, 2, 2, 2)
      near(wanted, module:cl():forward(torch.ClTensor{0, 1}:view(1, 2, 1, 1, 1)))
   end)
end)
