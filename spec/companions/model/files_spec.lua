require 'clnn'
require 'nngraph'
require 'companions.cudnn'
local model = require 'cltorch.model'
local support = require 'spec.companions.model.support'

local raised, sequence, filled = support.raised, support.sequence, support.filled

local CHECKPOINTS, CAFFE = 'spec/fixtures/checkpoints/', 'spec/fixtures/caffe/'

local function contains(text, part) assert.matches(part, text, 1, true) end

local function convnet()
   return sequence(cudnn.SpatialConvolution(2, 4, 3, 3), cudnn.SpatialBatchNormalization(4), cudnn.ReLU(true),
      cudnn.SpatialMaxPooling(2, 2), nn.View(16):setNumInputDims(3), nn.Linear(16, 3))
end

describe('cltorch-model', function()
   local folder
   before_each(function() folder = support.newFolder() .. '/' end)
   after_each(function() paths.rmall(folder, 'yes') end)

   local function saved(value, format)
      torch.save(folder .. 'in.t7', value, format)
      return folder .. 'in.t7'
   end

   -- A file in which nn.Tanh has become a class that nothing defines.
   local function savedWithUnknown(value)
      support.write(folder .. 'in.t7', (torch.serialize(value):gsub('nn%.Tanh', 'my.Warp')))
      return folder .. 'in.t7'
   end

   describe('info', function()
      it("shows a checkpoint's tables, graph, parameters and packages, with no device", function()
         local command = support.quote{'scripts/model', 'info', CHECKPOINTS .. 'char-rnn.t7'}
         local status, output = support.shell('CLTORCH_DEVICE="no such device" ' .. command)
         assert.equal(0, status, output)
         for _, line in ipairs{
            '\n    rnn_size: 32\n', '\n    rnn: nn.gModule, 23,265 parameters\n', ': nn.Identity, from input[3]\n',
            ' decoder: nn.Linear, weight 65x32, bias 65, 2,145 parameters, from 34\n', '\n    and 875 more\n',
            '\nNetwork protos.rnn: 23,265 parameters\nTensors: torch.ClTensor\n',
            '\nPackages: clnn, cltorch, nn, nngraph, torch\nUnknown classes: OneHot\n',
         } do contains(output, line) end
      end)

      it("adds each layer's output size, as far as the network runs", function()
         local file = saved(convnet():cl())
         local text, failure = model.info(file, {input = {5, 2, 6, 6}})
         contains(text, '4: cudnn.SpatialMaxPooling -> 5x4x2x2\n')
         assert.is_nil(failure)
         text, failure = model.info(file, {input = '5x2x8x8'})
         contains(text, '4: cudnn.SpatialMaxPooling -> 5x4x3x3\n')
         contains(failure, 'nn.View at 5, given 5x4x3x3: ')
         local pooled = sequence(nn.SpatialFractionalMaxPooling(2, 2, 3, 3), nn.Tanh())
         contains(model.info(saved(pooled), {input = '1x8x8'}), '2: nn.Tanh -> 1x3x3')
      end)

      it('runs none of the code in a file', function()
         local net = nn.Linear(2, 2)
         net.evaluate = function() error 'it ran' end
         local file = saved{net = net, hook = function() return net end}
         contains(model.info(file, {input = '2'}), 'Code: 2 functions, not loaded')
         model.load(file):evaluate()
      end)

      it('reads ascii files, longs of four bytes, cycles and tds', function()
         local tds = require 'companions.tds'
         local value = {name = 'a\27b', tensor = torch.LongTensor(2, 3):zero(), list = tds.Vec{7}}
         value.itself, value.map = value, tds.Hash{k = 8}
         for _, format in ipairs{'binary', 'ascii', torch._standalone and 'b32' or nil} do
            contains(model.info(saved(value, format)), '  itself: the same as the whole\n  list: tds.Vec, 1 entry\n'
               .. '    1: 7\n  map: tds.Hash, 1 entry\n    k: 8\n  name: "a\\27b"\n  tensor: torch.LongTensor 2x3\n')
         end
      end)

      it("shows Caffe's layers from either file, or from one alone", function()
         local text = model.info(CAFFE .. 'second.caffemodel')
         contains(text:gsub('\\', '/'), 'Caffe, with ' .. CAFFE .. 'second.prototxt')
         assert.equal(text:match '\n.*', model.info(CAFFE .. 'second.prototxt'):match '\n.*')
         support.write(folder .. 'alone.caffemodel', support.read(CAFFE .. 'second.caffemodel'))
         contains(model.info(folder .. 'alone.caffemodel'), text:match '\nNetwork: [%d,]+ parameters')
         contains(raised(model.load, folder .. 'alone.caffemodel'), 'name that with -prototxt')
         assert.truthy(model.load(folder .. 'alone.caffemodel', {prototxt = CAFFE .. 'second.prototxt'}).modules)
      end)
   end)

   describe('convert', function()
      it('gives plain nn without buffers, which still trains', function()
         local net, input = convnet():cl(), torch.randn(300, 2, 6, 6):float()
         net:backward(input:cl(), net:forward(input:cl()))
         net:evaluate()
         local expected = net:forward(input:cl()):float()
         assert.same({0, ''}, {support.command('convert', saved{epoch = 2, net = nn.GPU(net, 1)}, folder .. 'out.t7')})
         local bytes, plain = support.read(folder .. 'out.t7'), torch.load(folder .. 'out.t7')
         assert.is_nil(bytes:find 'cudnn' or bytes:find 'torch%.Cl' or bytes:find 'GPU')
         assert.is_true(#bytes < 8000)
         assert.is_true(plain:forward(input):dist(expected) < 1e-4)
         plain:training()
         local _, gradients = plain:getParameters()
         assert.equal(0, gradients:norm())
         plain:backward(input, plain:forward(input))
         assert.is_true(gradients:norm() > 0)
      end)

      it('reads CUDA names, and older modules', function()
         local cuda, cl = model.load(CHECKPOINTS .. 'convnet-cuda-names.t7'), model.load(CHECKPOINTS .. 'convnet.t7')
         assert.equal('torch.FloatTensor', torch.type(cuda:getParameters()))
         assert.same(cl:getParameters():totable(), cuda:getParameters():totable())
         local old = nn.SpatialConvolution(1, 1, 3, 3)
         old.padding, old.padW, old.padH = 1, nil, nil
         assert.same({1, 5, 5}, model.load(saved(old)):forward(torch.FloatTensor(1, 5, 5):zero()):size():totable())
      end)

      it('takes the network out of a DataParallelTable, and keeps weights shared', function()
         local first = nn.Linear(2, 2)
         local inner = sequence(first, first:clone('weight', 'gradWeight')):cl()
         local plain = model.load(saved(nn.DataParallelTable(1):add(inner, 1)))
         plain:get(1).weight:fill(4)
         assert.equal(16, plain:get(2).weight:sum())
      end)

      it('asks for a key among several networks', function()
         local file = saved{nets = {nn.Linear(2, 3), nn.Linear(2, 4)}, loss = nn.MSECriterion()}
         contains(raised(model.load, file), 'its networks are nets.1, nets.2: choose one with -key')
         contains(raised(model.load, file, {key = 'loss'}), "no network under the key 'loss'")
         assert.equal(4, model.load(file, {key = 'nets.2'}).bias:size(1))
         contains(raised(model.load, saved{1, 2}), 'it holds no network')
      end)

      it('keeps an unknown class in a .t7 file, and says so', function()
         local status, output = support.command('convert', savedWithUnknown(sequence(nn.Tanh())), folder .. 'out.t7')
         assert.equal(0, status)
         contains(output, 'nn has no equivalent for my.Warp')
         contains(model.info(folder .. 'out.t7'), 'Unknown classes: my.Warp')
      end)

      it('takes an equivalent from a file of the user', function()
         support.write(folder .. 'warp.lua',
            "require('cltorch.model').equivalents['my.Warp'] = function() return nn.Abs() end")
         local file = savedWithUnknown(sequence(nn.Tanh()))
         assert.same({0, 'input: batch x length\noutput: batch x output_size2\n'},
            {support.command('convert', file, folder .. 'out.onnx', '-input', '1x4', '-l', folder .. 'warp.lua')})
      end)

      it('names each class that it cannot export, with its place, and leaves the output alone', function()
         support.write(folder .. 'out.onnx', 'as before')
         local file = savedWithUnknown(sequence(nn.Linear(3, 3), filled(nn.Concat(2), nn.Tanh(), nn.MaskedSelect())))
         local status, output = support.command('convert', file, folder .. 'out.onnx', '-input', '1x3')
         assert.equal(1, status)
         contains(output, '\n  my.Warp at 2.1: there is no rule for its class\n  nn.MaskedSelect at 2.2: its output')
         local function refusal(net) return raised(model.save, folder .. 'out.onnx', net, {input = '2x3'}) end
         contains(refusal(sequence(nn.Dropout(0.5, false, false, true))), 'nn.Dropout at 1: it draws random numbers')
         contains(refusal(sequence(nn.Linear(4, 2))), 'does not run: nn.Linear at 1, given 2x3')
         local part = sequence(nn.SplitTable(2), nn.SelectTable(1), nn.ReLU(true))
         contains(refusal(sequence(filled(nn.ConcatTable(), nn.Identity(), part), nn.SelectTable(1), nn.Tanh())),
            'nn.ReLU at 1.2.3 has overwritten a part')
         assert.equal('as before', support.read(folder .. 'out.onnx'))
         assert.equal(2, #require('pl.dir').getfiles(folder))
      end)

      it('leaves free the sizes that the network allows', function()
         local function declared(net, input)
            local tensors = model.save(folder .. 'out.onnx', net, {input = input})
            return table.concat(tensors.inputs[1].sizes, ' ') .. ', ' .. table.concat(tensors.outputs[1].sizes, ' ')
         end
         assert.equal('batch 2 6 6, batch 3', declared(convnet(), '1x2x6x6'))
         assert.equal('batch 2 height width, batch 2 1 1', declared(nn.SpatialAdaptiveMaxPooling(1, 1), '1x2x6x6'))
         assert.equal('batch 2 6 6, batch 2 4 4', declared(nn.SpatialAdaptiveMaxPooling(4, 4), '1x2x6x6'))
         assert.equal('2 height width, 3 output_size2 output_size3',
            declared(nn.SpatialConvolution(2, 3, 3, 3), '2x6x6'))
         assert.equal('batch 1 2 2, batch 3', declared(sequence(nn.View(4), nn.Linear(4, 3)), '1x1x2x2'))
         assert.equal('1 4, 1', declared(sequence(nn.View(4), nn.Sum(1)), '1x4'))
      end)

      it('checks a .t7 output against the original, and refuses one that differs', function()
         local status, output = support.command('convert', saved(convnet()), folder .. 'out.t7', '-input', '2x2x6x6')
         assert.equal(0, status)
         assert.is_true(tonumber(output:match 'differs from the original by at most (%S+),') < 1e-5)

         local before, file = support.read(folder .. 'out.t7'), savedWithUnknown(sequence(nn.Tanh()))
         support.write(folder .. 'warp.lua', "my = {} torch.class('my.Warp', 'nn.Tanh') "
            .. "require('cltorch.model').equivalents['my.Warp'] = function() return nn.Abs() end")
         status, output = support.command('convert', file, folder .. 'out.t7', '--input', '2x3',
            '-l', folder .. 'warp.lua')
         assert.same({1, before}, {status, support.read(folder .. 'out.t7')})
         contains(output, 'the converted network differs from the original by')
         contains(select(2, support.command('convert', file, folder .. 'out.t7', '-input', '2x3')), 'is not checked')
      end)

      it("keeps what cudnn's softmax computes, or asks for the input's size", function()
         local afterLinear = model.load(saved(sequence(nn.Linear(3, 2), nn.Dropout(), cudnn.LogSoftMax())))
         assert.equal('nn.LogSoftMax', torch.type(afterLinear:get(3)))
         local afterPooling = model.load(saved(sequence(nn.SpatialMaxPooling(2, 2), cudnn.SoftMax())))
         assert.near(2, afterPooling:forward(torch.randn(2, 3, 4, 4):float()):sum(), 1e-5)
         contains(raised(model.load, saved(cudnn.SoftMax())), "give the input's size with -input")
      end)

      it('unrolls a recurrent layer of cudnn for one length, and refuses others', function()
         local net = model.load(saved(cudnn.LSTM(3, 2, 1)), {input = '4x2x3'})
         local input = torch.randn(4, 5, 3):float()
         local parameters, gradients = net:getParameters()
         assert.same({4, 5, 3}, net:backward(input, net:forward(input)):size():totable())
         assert.same({8 * (3 + 2 + 2), true}, {parameters:nElement(), gradients:norm() > 0})
         for _, length in ipairs{3, 5} do raised(net.forward, net, torch.FloatTensor(length, 2, 3):zero()) end
      end)

      it("keeps doubles, and names a recurrent layer's matrices as PyTorch does", function()
         local linear = nn.Linear(2, 2):double()
         model.convert(saved(linear), folder .. 'out.safetensors')
         assert.same(linear.weight:totable(), model.loadSafetensors(folder .. 'out.safetensors').weight:totable())

         local lstm, other = cudnn.BLSTM(3, 2, 2), cudnn.BLSTM(3, 2, 2)
         assert.equal(16, #model.convert(saved(lstm), folder .. 'out.safetensors').names)
         local named = model.loadSafetensors(folder .. 'out.safetensors')
         assert.same({{8, 4}, {8}}, {named.weight_ih_l1_reverse:size():totable(), named.bias_hh_l0:size():totable()})
         model.loadWeights(other, folder .. 'out.safetensors')
         assert.equal(0, (other.weight - lstm.weight):norm())
      end)

      it('takes the tensors of a file that holds no network, each in its own type', function()
         local matrix = torch.range(1, 6):view(2, 3):double()
         local file = saved{data = {matrix:t(), torch.LongTensor{2^40}}, labels = torch.ByteStorage{7}, epoch = 3}
         local result = model.convert(file, folder .. 'out.safetensors')
         assert.same({{'data.1', 'data.2', 'labels'}, {'epoch'}}, {result.names, result.omitted})
         local named = model.loadSafetensors(folder .. 'out.safetensors')
         assert.same({matrix:t():totable(), 2^40, 'torch.ByteTensor'},
            {named['data.1']:totable(), named['data.2'][1], torch.type(named.labels)})

         contains(raised(model.convert, file, folder .. 'out.npy'), 'there are 3: choose one with -key')
         model.convert(file, folder .. 'out.npy', {key = 'data.1'})
         assert.same(matrix:t():totable(), model.loadNpy(folder .. 'out.npy'):totable())
         assert.same({'tensor'}, model.convert(saved(matrix:cl()), folder .. 'out.npz').names)
         contains(raised(model.convert, saved{matrix, ['1'] = matrix}, folder .. 'out.npz'), 'both be named 1')
      end)

      it('answers wrong arguments with its usage', function()
         for _, arguments in ipairs{{}, {'show', 'a'}, {'convert', 'a'}, {'info', 'a', '-z', '3'}, {'info', '-key'}} do
            local status, output = support.command(unpack(arguments))
            assert.equal(2, status)
            contains(output, 'Usage: cltorch-model')
         end
         contains(raised(model.convert, 'a.t7', 'b.pt'), 'must end in .t7, .safetensors, .npz, .npy or .onnx')
         contains(raised(model.convert, 'a.t7', 'b.onnx'), "needs the input's size")
         for _, input in ipairs{'', '3x', '0x3', '3*4', '{3', '1.5', '3,,4', {2, {3}}} do
            contains(raised(model.info, 'a.t7', {input = input}), 'must be like 1x3x224x224')
         end
      end)
   end)

   support.withPython("exports one step of char-rnn, and Caffe's networks", function()
      local inputs = {torch.FloatTensor{3, 65, 1}}
      for i = 2, 5 do inputs[i] = torch.randn(3, 32):float() end
      model.convert(CHECKPOINTS .. 'char-rnn.t7', folder .. 'step.onnx', {input = '1,1x32,1x32,1x32,1x32'})
      local named = {}
      for i, output in ipairs(model.load(CHECKPOINTS .. 'char-rnn.t7'):forward(inputs)) do
         named['input' .. i], named['output' .. i] = inputs[i], output
      end
      model.saveSafetensors(folder .. 'step.1.safetensors', named)

      local recorded = require('companions.hdf5').open(CAFFE .. 'outputs.h5', 'r'):all()
      for _, name in ipairs{'first', 'second'} do
         local outputs = recorded[name]
         local tensors = {input = recorded.input, output = outputs.prob, output1 = outputs.out1, output2 = outputs.out2}
         model.convert(CAFFE .. name .. '.prototxt', folder .. name .. '.onnx', {input = recorded.input:size()})
         model.saveSafetensors(folder .. name .. '.1.safetensors', tensors)
      end
      local results = support.runOnnx(folder)
      for _, name in ipairs{'step', 'first', 'second'} do
         assert.is_true((tonumber(results[name]) or 1) < 1e-4, results[name])
      end
   end)

   describe('given a damaged file', function()
      it('says what the file is instead', function()
         for bytes, cause in pairs{
            [''] = 'is empty', ['PK\3\4....'] = 'zip archive', ['<!DOCTYPE html>'] = 'web page',
            ['version https://git-lfs'] = 'Git LFS pointer', ['words'] = 'not a Torch file',
         } do
            support.write(folder .. 'in.t7', bytes)
            contains(raised(model.info, folder .. 'in.t7'), cause)
         end
         contains(raised(model.info, folder .. 'absent.t7'), 'absent.t7>: No such file')
         contains(raised(model.info, folder), 'directory')
      end)

      it('names it, wherever it is cut or garbled', function()
         for _, format in ipairs{'binary', 'ascii'} do
            local file = saved({net = sequence(nn.Linear(2, 2), nn.ReLU())}, format)
            local bytes = support.read(file)
            for length = 1, #bytes - 20, 7 do
               support.write(file, bytes:sub(1, length))
               contains(raised(model.load, file), 'cannot load <' .. file .. '>: ')
               support.write(file, bytes:sub(1, length) .. '\127' .. bytes:sub(length + 2))
               for _, open in ipairs{model.info, model.load} do
                  local opened, problem = pcall(open, file)
                  if not opened then contains(problem, 'cannot load <' .. file .. '>: ') end
               end
            end
         end
      end)
   end)
end)
