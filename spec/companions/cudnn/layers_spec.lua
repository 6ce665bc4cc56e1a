local passes = require('spec.runtime.support').passes

-- Each test has a process of its own, as cudnn brings up the CUDA alias.
describe('cudnn', function()
   it('convolves in groups as a layer whose other weights are zero does', function()
      passes('', function()
         require 'cudnn'
         local compare = require 'cltorch.test.compare'
         local layers = {SpatialConvolution = {3, 2, 2, 1, 1, 0}, SpatialFullConvolution = {3, 2, 2, 1, 1, 0, 1, 0}}
         for name, settings in pairs(layers) do
            local dense = nn[name](4, 6, unpack(settings)):cuda()
            table.insert(settings, 2)
            local grouped = cudnn[name](4, 6, unpack(settings)):cuda()
            grouped:getParameters()
            local function block(weight, group) return weight:chunk(2, 1)[group]:chunk(2, 2)[group] end
            dense.weight:zero()
            dense.bias:copy(grouped.bias)
            for group = 1, 2 do block(dense.weight, group):copy(grouped.weight:chunk(2)[group]) end
            for _, input in ipairs{torch.rand(2, 4, 5, 6):cuda(), torch.rand(4, 5, 6):cuda()} do
               compare(grouped:forward(input), dense:forward(input))
               dense:zeroGradParameters()
               grouped:zeroGradParameters()
               compare(grouped:backward(input, dense.output, 0.5), dense:backward(input, dense.output, 0.5))
               compare(grouped.gradWeight:chunk(2)[2], block(dense.gradWeight, 2))
               compare(grouped.gradBias, dense.gradBias)
            end
            assert(torch.type(cudnn.convert(grouped:clone(), nn)) == 'cudnn.' .. name)
         end
      end)
   end)

   it('converts both ways, also layers with only the fields that the real cudnn saves', function()
      passes('', function()
         require 'cudnn'
         local compare = require 'cltorch.test.compare'
         local net = nn.Sequential():add(nn.SpatialConvolution(2, 3, 3, 3)):add(nn.ReLU(true))
            :add(nn.SpatialAveragePooling(2, 2, 2, 2)):add(nn.Tanh()):cuda()
         local input = torch.randn(2, 2, 6, 6):cuda()
         local expected = net:forward(input):clone()
         cudnn.convert(net, 'cudnn', function(module) return torch.type(module):find 'Tanh' end)
         assert(torch.type(net:get(2)) == 'cudnn.ReLU' and torch.type(net:get(4)) == 'nn.Tanh')
         assert(net:get(1).groups == 1)
         for _, module in ipairs(net.modules) do
            for field in ('threshold val divide count_include_pad finput'):gmatch '%S+' do module[field] = nil end
         end
         compare(net:clone():forward(input), expected)
         assert(#cudnn.convert(net, nn):findModules 'nn.ReLU' == 1)
         compare(net:forward(input), expected)
      end)
   end)

   it('measures a batch of one, and takes each softmax over its own elements', function()
      passes('', function()
         require 'cudnn'
         local compare = require 'cltorch.test.compare'
         local input, gradient = torch.randn(1, 2, 3, 4):cuda(), torch.randn(1, 2, 3, 4):cuda()
         local alone = cudnn.SpatialBatchNormalization(2):cuda()
         local twice = cudnn.convert(alone:clone(), nn)
         compare(alone:forward(input)[1], twice:forward(input:repeatTensor(2, 1, 1, 1))[1])
         compare(alone:backward(input, gradient)[1],
            twice:backward(input:repeatTensor(2, 1, 1, 1), gradient:repeatTensor(2, 1, 1, 1))[1], 1e-4)

         local exponentials = torch.exp(input)
         local overChannels = torch.cdiv(exponentials, exponentials:sum(2):expandAs(input))
         local whole = cudnn.SoftMax():cuda()
         compare(whole:forward(input), exponentials / exponentials:sum())
         compare(whole:backward(input, gradient), (gradient - gradient:dot(whole.output)):cmul(whole.output))
         compare(cudnn.SpatialSoftMax():cuda():forward(input), overChannels)
         compare(cudnn.VolumetricLogSoftMax():cuda():forward(input:view(2, 3, 2, 2)),
            overChannels:view(2, 3, 2, 2):log())
         local criterion, classes = cudnn.VolumetricCrossEntropyCriterion():cuda(), torch.ones(1, 3, 2, 2):cuda()
         compare(criterion:forward(input:view(1, 2, 3, 2, 2), classes), -overChannels[1][1]:mean())
         compare(criterion:backward(input:view(1, 2, 3, 2, 2), classes):view(2, 12)[2],
            overChannels[1][2]:exp():view(12) / 12)
         compare(cudnn.ClippedReLU(0.5):cuda():forward(input), torch.clamp(input, 0, 0.5))
      end)
   end)

   it('pads a temporal convolution', function()
      passes('', function()
         require 'cudnn'
         local compare = require 'cltorch.test.compare'
         local padded, plain = cudnn.TemporalConvolution(2, 3, 3, 1, 1):cuda(), nn.TemporalConvolution(2, 3, 3):cuda()
         plain:share(padded, 'weight', 'bias')
         local frames = torch.zeros(2, 6, 2):cuda()
         local input = frames:narrow(2, 2, 4):uniform():clone()
         compare(padded:forward(input), plain:forward(frames))
         compare(padded:backward(input, plain.output), plain:backward(frames, plain.output):narrow(2, 2, 4))
      end)
   end)

   it('divides by the mean square of a window', function()
      passes('', function()
         require 'cudnn'
         local compare = require 'cltorch.test.compare'
         local function reference(x)
            local y = x:clone()
            for row = 1, 3 do
               for column = 1, 4 do
                  local window = x[{1, {row, math.min(row + 1, 3)}, {column, math.min(column + 1, 4)}}]
                  y[1][row][column] = x[1][row][column] / (1.5 + 3 * window:dot(window) / 4) ^ 0.6
               end
            end
            return y
         end
         local layer = cudnn.SpatialDivisiveNormalization(2, 3, 0.6, 1.5):cuda()
         local input, slope, direction = torch.randn(1, 3, 4), torch.randn(1, 3, 4), torch.randn(1, 3, 4)
         compare(layer:forward(input:cuda()), reference(input))
         local change = reference(input + direction * 1e-6) - reference(input - direction * 1e-6)
         compare(layer:backward(input:cuda(), slope:cuda()):double():dot(direction), change:dot(slope) / 2e-6, 1e-4)
      end)
   end)

   it('keeps what a network computes when it converts, and honours or refuses each setting', function()
      passes('', function()
         require 'cudnn'
         dofile 'spec/companions/cudnn/settings.lua'
      end)
   end)

   it("has recurrent layers that follow cuDNN's equations", function()
      passes('', function()
         require 'cudnn'
         dofile 'spec/companions/cudnn/recurrent.lua'
      end)
   end)
end)
