local support = require 'spec.companions.halves.support'
local checkPasses, compare = support.checkPasses, support.compare

describe("stn's sampler", function()
   require 'companions.libcustn'

   local function run(inputs, gradOutput)
      local images, grids, module = inputs[1], inputs[2], {}
      local output = images.new(grids:size(1), grids:size(2), grids:size(3), images:size(4))
      local gradImages, gradGrids = images:clone():zero(), grids:clone():zero()
      images.nn.BilinearSamplerBHWD_updateOutput(module, images, grids, output)
      if gradOutput then
         images.nn.BilinearSamplerBHWD_updateGradInput(module, images, grids, gradImages, gradGrids, gradOutput)
      end
      return output, {gradImages, gradGrids}
   end

   it('reads corners, points between pixels, and zeros outside', function()
      local images = torch.Tensor{{1, 2, 3}, {5, 6, 7}}:view(1, 2, 3, 1)
      local grids = torch.Tensor{{-1, -1}, {-1, 1}, {1, 1}, {0, -0.5}, {1, 1.5}, {-9, 0}, {0, math.huge}}
      compare(run{images, grids:view(1, 1, -1, 2)}:view(-1), torch.Tensor{1, 3, 7, 3.5, 3.5, 0, 0})
   end)

   it('samples one expanded picture with many grids, and takes any strides', function()
      torch.manualSeed(1)
      checkPasses(function(inputs, gradOutput)
         local picture, grids, module = inputs[1]:permute(1, 3, 4, 2), inputs[2], {}
         local output, gradPicture = picture.new(2, 2, 2, 3):transpose(2, 4):transpose(3, 4), inputs[1]:clone():zero()
         local images, gradGrids = picture:expand(2, 3, 4, 2), grids:clone():zero()
         picture.nn.BilinearSamplerBHWD_updateOutput(module, images, grids, output)
         if gradOutput then
            local gradImages = gradPicture:permute(1, 3, 4, 2):expandAs(images)
            picture.nn.BilinearSamplerBHWD_updateGradInput(module, images, grids, gradImages, gradGrids, gradOutput)
         end
         compare(output, (run{images:contiguous(), grids}), 1e-6)
         return output, {gradPicture, gradGrids}
      end, {torch.rand(1, 2, 3, 4), torch.rand(2, 3, 2, 2):mul(3):add(-1.5)})
   end)

   it('has the gradients of finite differences', function()
      torch.manualSeed(1)
      checkPasses(run, {torch.rand(2, 3, 4, 2), torch.rand(2, 3, 2, 2):mul(3):add(-1.5)})
   end)
end)

describe('tbc', function()
   require 'companions.tbc'

   it("convolves as nn's layer does, with any padding", function()
      torch.manualSeed(1)
      for _, case in ipairs{{steps = 5, pad = 0}, {steps = 4, pad = 2}, {steps = 1, pad = 1}} do
         local x, weight, bias = torch.rand(case.steps, 2, 3), torch.rand(3, 3, 4), torch.rand(4)
         local output = checkPasses(function(inputs, gradOutput)
            local layer = nn.TemporalConvolutionTBC(3, 4, 3, case.pad):type(inputs[1]:type())
            layer.weight, layer.bias = inputs[2], inputs[3]
            layer:forward(inputs[1])
            if gradOutput then layer:backward(inputs[1], gradOutput) end
            return layer.output, {layer.gradInput, layer.gradWeight, layer.gradBias}
         end, {x, weight, bias})
         local plain, padded = nn.TemporalConvolution(3, 4, 3), torch.zeros(2, case.steps + 2 * case.pad, 3)
         plain.weight:copy(weight:permute(3, 1, 2))
         plain.bias:copy(bias)
         padded:narrow(2, case.pad + 1, case.steps):copy(x:transpose(1, 2))
         compare(output, plain:forward(padded):transpose(1, 2))
      end
   end)

   it('names the sizes of a bad input', function()
      local layer = nn.TemporalConvolutionTBC(3, 4, 3)
      assert.matches('%?x%?x3, not 5x2x4', support.raised(layer.forward, layer, torch.rand(5, 2, 4)))
      assert.matches('2 steps is too short', support.raised(layer.forward, layer, torch.rand(2, 2, 3)))
   end)
end)

describe('CTC', function()
   local ctc = require('companions.warp_ctc').cpu_ctc

   -- The probability of `labels`, summed over every path through the rows of `probabilities`.
   local function byEnumeration(probabilities, labels, frame, previous, spelt)
      if frame > #probabilities then return spelt == table.concat(labels) and 1 or 0 end
      local total = 0
      for class, probability in ipairs(probabilities[frame]) do
         local longer = (class == 1 or class == previous) and spelt or spelt .. class - 1
         total = total + probability * byEnumeration(probabilities, labels, frame + 1, class, longer)
      end
      return total
   end

   local labels, lengths = {{1, 2, 2}, {}, {2}, {1, 2, 1}}, {5, 2, 1, 3}
   local function newActivations()
      torch.manualSeed(1)
      return torch.randn(5 * 4, 3)
   end

   it('sums over all alignments', function()
      local activations = newActivations()
      for sequence, cost in ipairs(ctc(activations, torch.Tensor(), labels, lengths)) do
         local frames = activations:view(5, 4, 3)[{{1, lengths[sequence]}, sequence}]:clone()
         compare(cost, -math.log(byEnumeration(nn.SoftMax():forward(frames):totable(), labels[sequence], 1, 1, '')))
      end
   end)

   it('has the gradient of finite differences, on the device too, whatever the padding holds', function()
      local activations = newActivations()
      local function total(input, gradients) return torch.Tensor(ctc(input, gradients, labels, lengths)):sum() end
      local expected = total(activations, torch.Tensor())
      local slopes = support.slopes(function() return total(activations, torch.Tensor()) end, activations)
      activations[20]:fill(0 / 0)
      for _, input in ipairs{activations, activations:float(), activations:cl()} do
         local gradients = input:clone()
         compare(total(input, gradients), expected)
         compare(gradients, slopes)
      end
   end)

   it('leaves out a sequence that is too short for its labels', function()
      local gradients = torch.ones(2, 3)
      assert.same({0}, ctc(torch.rand(2, 3), gradients, {{1, 1}}, {2}))
      assert.equal(0, gradients:norm())
   end)

   it('refuses labels and lengths out of range', function()
      assert.matches('label 3, but', support.raised(ctc, torch.rand(2, 3), torch.Tensor(), {{3}}, {2}))
      assert.matches('length 3, but', support.raised(ctc, torch.rand(2, 3), torch.Tensor(), {{1}}, {3}))
   end)
end)
