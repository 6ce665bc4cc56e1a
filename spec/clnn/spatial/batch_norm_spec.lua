local passes = require('spec.runtime.support').passes

describe("batch normalisation with a GPU's kernels", function()
   it('agrees with its definition, in whole channels and in parts, at any alignment and far from zero', function()
      passes('CLTORCH_PROFILE=gpu', function()
         require 'clnn'
         local function near(got, expected)
            assert(got:double():dist(expected) <= 2e-5 * expected:norm(), got:double():dist(expected) / expected:norm())
         end
         -- Samples, channels, the side of an image, and elements before the first.
         for _, case in ipairs{{3, 5, 7, 0}, {9, 3, 12, 0}, {9, 3, 12, 1}, {70, 1, 64, 0}, {71, 1, 63, 0}} do
            local samples, channels, side, skipped = unpack(case)
            local input = torch.randn(samples, channels, side, side):add(20):float():double()
            local gradient = torch.randn(input:size()):add(input):add(-19)
            local function byChannel(tensor) return tensor:transpose(1, 2):clone():view(channels, -1) end
            local x, dy = byChannel(input), byChannel(gradient)
            local scale = x:var(2, true):add(1e-5):pow(-0.5):expandAs(x)
            local normal = (x - x:mean(2):expandAs(x)):cmul(scale)
            local along = torch.cmul(dy, normal)

            local layer = nn.SpatialBatchNormalization(channels):cl()
            layer.weight:fill(1)
            layer:zeroGradParameters()
            local placed = torch.ClTensor(skipped + input:nElement()):sub(skipped + 1, -1):viewAs(input):copy(input)
            near(byChannel(layer:forward(placed)), normal)
            local slope = dy - dy:mean(2):expandAs(x) - torch.cmul(normal, along:mean(2):expandAs(x))
            near(byChannel(layer:backward(placed, gradient:cl(), 0.5)), slope:cmul(scale))
            near(layer.gradWeight, along:sum(2):mul(0.5))
            near(layer.gradBias, dy:sum(2):mul(0.5))

            layer:forward(placed:fill(1234.567))
            assert(layer.output:norm() == 0)
         end
      end)
   end)

   it('takes one launch a pass with the layers after it, and gives the bits of separate launches', function()
      passes('CLTORCH_PROFILE=gpu CLTORCH_SPECIALISE=always', function()
         local function launchesOf(action)
            cltorch.synchronize()
            local before = cltorch.stats().launches
            action()
            return cltorch.stats().launches - before
         end
         for _, side in ipairs{6, 5} do
            local input, gradient = torch.ClTensor(9, 3, side, side):normal(), torch.ClTensor(9, 3, side, side):normal()
            local layer, joined = nn.SpatialBatchNormalization(3):cl(), torch.ClTensor(9, 5, side, side):zero()
            layer:zeroGradParameters()
            local apart, reversed = layer:clone(), torch.ClTensor(3, 9, side, side)

            assert(1 == launchesOf(function()
               layer:forward(input):cmax(0)
               joined:narrow(2, 2, 3):copy(input)
            end))
            assert(1 == launchesOf(function() layer:backward(input, gradient) end))
            assert(joined:narrow(2, 2, 3):equal(input))

            -- These maps need the sums of other channels than their own, or overwrite what is being summed.
            assert(2 == launchesOf(function()
               apart:forward(input):cmax(0)
               reversed:add(input:viewAs(reversed), apart.save_mean:view(3, 1, 1, 1):expandAs(reversed))
               reversed:add(apart.output:viewAs(reversed))
            end))
            apart.gradInput = gradient:clone()
            assert(2 == launchesOf(function() apart:backward(input, apart.gradInput) end))
            for _, field in ipairs{'output', 'gradInput', 'gradWeight', 'gradBias', 'running_mean', 'running_var'} do
               assert(layer[field]:equal(apart[field]), field)
            end
         end
      end)
   end)
end)
