local support = require 'spec.support'
local hdf5 = require 'companions.hdf5'
local loadcaffe = require 'companions.loadcaffe'
require 'clnn'

local FIXTURES = 'spec/fixtures/caffe/'

describe('loadcaffe', function()
   local folder = support.newFolder()
   teardown(function() paths.rmall(folder, 'yes') end)

   local function load(...) return support.quietly(loadcaffe.load, ...) end
   local function fixture(name) return FIXTURES .. name .. '.prototxt', FIXTURES .. name .. '.caffemodel' end

   -- A changed copy of a fixture.
   local function edited(name, edit)
      local copy = ('%s/a %s $c %s'):format(folder, paths.is_win() and "'b'" or '"b"', name)
      support.write(copy, (edit(support.read(FIXTURES .. name))))
      return copy
   end

   local function refuses(prototxt, caffemodel, ...)
      local problem = support.raised(load, prototxt, caffemodel)
      for _, part in ipairs{...} do assert(problem:find(part, 1, true), problem) end
   end

   local recorded = hdf5.open(FIXTURES .. 'outputs.h5', 'r'):all()
   local function assertClose(expected, actual)
      assert.same(expected:size():totable(), actual:size():totable())
      assert.near(0, (actual:float() - expected):abs():max(), 1e-4)
   end

   it("makes a Sequential of a chain in the first format, with OpenCV's output", function()
      local net = load(fixture 'first')
      local names = {}
      for i, module in ipairs(net.modules) do names[i] = module.name end
      assert.equal('conv1 relu1 norm1 pool1 conv2 pool2 torch_view fc3 tanh3 drop3 fc4 prob', table.concat(names, ' '))
      assert.equal('nn.SpatialConvolution', torch.type(net:get(1)))
      assert.equal(torch.getdefaulttensortype(), net:get(1).weight:type())
      net:cl():evaluate()
      assertClose(recorded.first.prob, net:forward(recorded.input:cl()))
      assertClose(recorded.first.prob[2], net:forward(recorded.input[2]:cl()))
   end)

   it("makes a gModule of a graph in the second format, with OpenCV's outputs and a true gradient", function()
      local net, input = load(fixture 'second'):cl(), recorded.input:cl()
      local outputs = net:forward(input)
      assertClose(recorded.second.out1, outputs[1])
      assertClose(recorded.second.out2, outputs[2])

      -- Along one direction, against a central difference.
      local gradient = net:updateGradInput(input, {outputs[1]:clone():zero(), outputs[2]:clone():fill(1)}):clone()
      local step = gradient / gradient:norm() * 1e-3
      local difference = net:forward(input + step)[2]:sum()
      difference = difference - net:forward(input - step)[2]:sum()
      assert.near(1, difference / (2 * gradient:dot(step)), 0.02)
   end)

   it('leaves out what serves training, and reads a prototxt however it was saved', function()
      local prototxt = edited('first.prototxt', function(text)
         return '\239\187\191# caf\233\n' .. text:gsub('\n', '\r\n') .. [[
            layers { name: "noise" type: MVN bottom: "prob" top: "prob" include { phase: TRAIN } }
            layers { name: "loss" type: SOFTMAX_LOSS bottom: "fc4" bottom: "label" }]]
      end)
      assert.equal(12, load(prototxt, FIXTURES .. 'first.caffemodel'):size())
   end)

   describe('of a definition for training', function()
      -- Enough of protobuf's encoding for a caffemodel of short blobs.
      local function field(tag, bytes) return tag .. string.char(#bytes) .. bytes end
      local function layer(name, ...)
         local bytes = field('\10', name)
         for _, values in ipairs{...} do
            local ffi = require 'ffi'
            local numbers = ffi.string(ffi.new('float[?]', #values, values), 4 * #values)
            bytes = bytes .. field('\58', field('\58', field('\10', string.char(#values))) .. field('\42', numbers))
         end
         return field('\162\6', bytes)
      end
      local caffemodel, prototxt = folder .. '/small.caffemodel', folder .. '/small.prototxt'
      support.write(caffemodel, layer('fc', {1, 0, 0, 0, 0, 1, 1, 1}, {0, -8}) .. layer('scale', {2, 3})
         .. layer('norm', {1, 1}, {4, 4}, {1}))

      local FC = [[layer { name: "fc" type: "InnerProduct" bottom: "data" top: "fc"
         inner_product_param { num_output: 2 } }]]
      local function build(text)
         support.write(prototxt, text)
         return load(prototxt, caffemodel):float()
      end
      local function batch(...) return torch.range(1, 4):float():view(1, ...) end
      local probabilities = torch.FloatTensor{{0.5, 0.5}}

      it('makes a softmax of its loss, in any phase and in either format', function()
         for _, phase in ipairs{'', 'include { phase: TRAIN }'} do
            local net = build(([[layer { type: "Data" top: "data" top: "label" %s } %s
               layer { type: "Python" bottom: "label" top: "target" }
               layer { name: "loss" type: "SoftmaxWithLoss" bottom: "fc" bottom: "target" top: "loss" %s }
               layer { type: "Accuracy" bottom: "fc" bottom: "target" top: "accuracy" }]]):format(phase, FC, phase))
            assert.equal('loss', net:get(3).name)
            assertClose(probabilities, net:forward(batch(4, 1, 1)))
         end
         assertClose(probabilities, build [[layers { type: HDF5_DATA top: "data" top: "label" }
            layers { name: "fc" type: INNER_PRODUCT bottom: "data" top: "fc" inner_product_param { num_output: 2 } }
            layers { type: SOFTMAX_LOSS bottom: "fc" bottom: "label" }]]:forward(batch(4)))
      end)

      it('takes a data layer of any type and rank for the input', function()
         for _, kind in ipairs{'Data', 'HDF5Data', 'Python', 'MySampler'} do
            local net = build(([[layer { type: "%s" top: "data" top: "label" }
               layer { name: "norm" type: "BatchNorm" bottom: "data" top: "data" batch_norm_param { eps: 1e-12 } }
               layer { name: "scale" type: "Scale" bottom: "data" top: "data" }
               layer { type: "Slice" bottom: "data" top: "left" top: "right" }
               layer { type: "Concat" bottom: "right" bottom: "left" top: "data" }]]):format(kind))
            for _, sizes in ipairs{{2, 2}, {1, 2, 2}, {1, 2, 1, 2}, {1, 2, 2, 1, 1}} do
               local input = torch.FloatTensor{1, 3, 5, 7}:view(unpack(sizes))
               local expected = torch.FloatTensor(#sizes == 2 and {3, 0, 9, 4} or {6, 9, 0, 2}):viewAs(input)
               assertClose(expected, net:forward(input))
            end
            net = build(('layer { type: "%s" top: "data" } %s'):format(kind, FC))
            for _, input in ipairs{batch(4), batch(2, 2), batch(1, 2, 2), batch(1, 2, 1, 2)} do
               assertClose(torch.FloatTensor{{1, 1}}, net:forward(input))
            end
         end
      end)

      it('computes the same for groups with either backend, and with a convolution for each', function()
         local weight, bias = torch.range(1, 16):sin():view(4, 1, 2, 2), torch.Tensor{1, 2, 3, 4}
         local weights, input = folder .. '/groups.caffemodel', torch.range(1, 80):cos():view(2, 2, 5, 4)
         support.write(weights, layer('conv', weight:view(-1):totable(), bias:totable()))
         for _, case in ipairs{
            {'Convolution', '', nn.SpatialConvolution(1, 2, 2, 2)},
            {'Convolution', 'bias_term: false', nn.SpatialConvolution(1, 2, 2, 2):noBias()},
            {'Convolution', 'dilation: 2', nn.SpatialDilatedConvolution(1, 2, 2, 2, 1, 1, 0, 0, 2, 2)},
            {'Deconvolution', '', nn.SpatialFullConvolution(1, 2, 2, 2)},
         } do
            local single, parts = case[3]:float(), {}
            for group = 1, 2 do
               single.weight:copy(weight:narrow(1, 2 * group - 1, 2))
               if single.bias then single.bias:copy(bias:narrow(1, 2 * group - 1, 2)) end
               parts[group] = single:forward(input:narrow(2, group, 1):float()):clone()
            end
            support.write(prototxt, ([[input: "x" layer { name: "conv" type: "%s" bottom: "x" top: "y"
               convolution_param { num_output: 4 group: 2 kernel_size: 2 %s } }]]):format(case[1], case[2]))
            local expected, net = torch.cat(parts[1], parts[2], 2), load(prototxt, weights):float()
            assertClose(expected, net:forward(input:float()))
            local gradient = net:backward(input:float(), expected):clone()
            for _, other in ipairs{net:cl(), load(prototxt, weights, 'cudnn')} do
               assertClose(expected, other:forward(input:cl()))
               assertClose(gradient, other:backward(input:cl(), expected:cl()))
            end
         end
      end)

      it('lets a blob be a bottom twice', function()
         local net = build [[input: "x" input_shape < dim: [1, 4] >
            layer { type: 'Elt' "wise", bottom: ["x", "\170"] top: "square"; eltwise_param { operation: PROD } }
            layer { type: "Split" bottom: "square" top: "a" top: "b" }
            layer { type: "Eltwise" bottom: "a" bottom: "b" top: "y" eltwise_param { coeff: [3.f, -1e0] } }]]
         assertClose(torch.FloatTensor{{2, 8, 18, 32}}, net:forward(batch(4)))
         assertClose(batch(4) * 4, net:backward(batch(4), batch(4):fill(1)))
      end)
   end)

   it('names an unknown layer, and one whose weights are missing or do not fit', function()
      local _, caffemodel = fixture 'second'
      local function replaced(old, new)
         return edited('second.prototxt', function(text) return text:gsub(old, new) end)
      end
      refuses(replaced('"AbsVal"', '"Warp" warp_param { depth: 2 }'), caffemodel, "'abs'", 'unknown type Warp')
      refuses(replaced('name: "up"', 'name: "renamed"'), caffemodel, "'renamed'", caffemodel)
      refuses(replaced('num_output: 6', 'num_output: 7'), caffemodel, "'conv'", 'do not fit')
      refuses(replaced('num_output: 6', 'num_output: 1e15'), caffemodel, "'conv'", 'do not fit')
   end)

   it('names a file that is missing, truncated or of another kind', function()
      local prototxt, caffemodel = fixture 'first'
      local function cut(length) return function(bytes) return bytes:sub(1, length) end end
      refuses(prototxt, folder .. '/none', folder .. '/none')
      refuses(prototxt, edited('first.caffemodel', cut(700)), 'first.caffemodel>', 'truncated')
      refuses(prototxt, edited('first.caffemodel', cut(0)), 'empty')
      refuses(edited('first.prototxt', cut(150)), caffemodel, 'first.prototxt>')
      refuses(edited('first.prototxt', function() return ('a {'):rep(1e5) end), caffemodel, 'first.prototxt>')
      refuses(caffemodel, prototxt, 'the prototxt comes first')
   end)

   it('gives a network or an error for any damage to the weights', function()
      local random, refused = torch.Generator(), 0
      torch.manualSeed(random, 1)
      for _ = 1, 100 do
         local damaged = edited('first.caffemodel', function(bytes)
            local at = torch.random(random, 1, 40)
            return bytes:sub(1, at - 1) .. string.char(torch.random(random, 0, 255)) .. bytes:sub(at + 1)
         end)
         local loaded, problem = pcall(load, FIXTURES .. 'first.prototxt', damaged)
         assert(loaded or problem:find(damaged, 1, true) and not problem:find 'internal error', problem)
         refused = refused + (loaded and 0 or 1)
      end
      assert.is_true(refused > 20)
   end)

   it("lists a file's layers without building them", function()
      local prototxt, caffemodel = fixture 'first'
      assert.equal('InnerProduct', require 'companions.loadcaffe.definition'(prototxt).layers[7].type)
      assert.same({6, 2, 2, 1}, require 'companions.loadcaffe.weights'(caffemodel).blobsOf.conv2[1].shape)
   end)
end)
