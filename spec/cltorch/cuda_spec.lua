local passes = require('spec.runtime.support').passes

-- luacheck: read globals cutorch

describe('cltorch.cuda', function()
   it('serves the names of cutorch and cunn', function()
      passes('', function()
         local compare, D = require 'cltorch.test.compare', torch.DoubleTensor
         assert(torch.CudaTensor == nil)
         assert(torch._standalone or select(2, pcall(require, 'cutorch')):find '%-l cltorch%.cuda')
         require 'cltorch.cuda'
         assert(require 'cutorch' == cutorch and require 'cunn')
         cutorch.setDevice(1)
         cutorch.manualSeed(1)
         local x = torch.CudaTensor{1, 2}:add(1)
         compare(x, D{2, 3})
         assert(rawequal(x:cuda(), x) and rawequal(x:type 'torch.CudaTensor', x))
         assert(torch.isTypeOf(x, 'torch.CudaTensor'))
         assert(torch.type(D{1}:type 'torch.CudaTensor') == 'torch.CudaTensor')
         compare(x:index(1, torch.LongTensor{2}:cudaLong()), D{3})
         compare(x[torch.CudaByteTensor{1, 0}], D{2})

         local net = nn.Sequential():add(nn.Linear(2, 3))
         local expected = net:forward(x:double()):clone()
         local flat = net:type('torch.CudaTensor'):getParameters()
         compare(net:cuda():forward(x), expected)
         assert(torch.pointer(flat:storage()) == torch.pointer(net:get(1).weight:storage()))
         cutorch.synchronize()
         assert(cutorch.createCudaHostTensor():storage() and cutorch.createCudaHostLongTensor(2, 3):size(2) == 3)
      end)
   end)

   it("gives the device's classes CUDA's names, and keeps cltorch's as synonyms", function()
      passes('', function()
         local early, layer = torch.ClTensor{1, 2}, nn.Linear(2, 2):cl()
         local savedAsCl = torch.serialize{early, nn.Linear(2, 2):cl()}
         require 'cltorch.cuda'
         for _, x in ipairs{early, torch.ones(2):cuda(), torch.ones(2):cl(), torch.deserialize(savedAsCl)[1]} do
            assert(torch.type(x) == 'torch.CudaTensor' and x:type() == 'torch.CudaTensor')
            assert(torch.typename(x:storage()) == 'torch.CudaStorage')
            assert(tostring(x):find '%[torch.CudaTensor of size 2%]' and tostring(x:storage()):find 'CudaStorage')
            assert(torch.isTypeOf(x, 'torch.ClTensor') and torch.isTypeOf(x, torch.CudaTensor))
            assert(rawequal(x:type 'torch.ClTensor', x) and rawequal(x:cl(), x))
            assert(not torch.serialize(x):find 'torch%.Cl')
         end
         for _, module in ipairs{layer, torch.deserialize(savedAsCl)[2], nn.Linear(2, 2):type 'torch.ClTensor'} do
            assert(module:type() == 'torch.CudaTensor')
            local flat = module:getParameters()
            assert(torch.pointer(module:cl():cuda().weight:storage()) == torch.pointer(flat:storage()))
         end
         assert(torch.type(torch.inverse(torch.eye(2):cuda())) == 'torch.CudaTensor')
         torch.ClKernel{inout = {x = 'torch.ClTensor'}, src = 'x_data[0] = 7;'}:run{x = early}
         assert(early[1] == 7)
         torch.setdefaulttensortype 'torch.ClTensor'
         assert(torch.getdefaulttensortype() == 'torch.CudaTensor' and torch.rand(2):type() == 'torch.CudaTensor')
      end)
   end)

   it("gives indices and comparisons cutorch's types", function()
      passes('', function()
         require 'cltorch.cuda'
         local x = torch.CudaTensor{{3, 1, 2}}
         for _, name in ipairs{'lt', 'le', 'gt', 'ge', 'eq', 'ne'} do
            assert(x[name](x, 2):type() == 'torch.CudaByteTensor')
            assert(torch[name](x, x):type() == 'torch.CudaByteTensor')
         end
         for _, name in ipairs{'max', 'min', 'sort', 'topk', 'median', 'mode', 'kthvalue'} do
            assert(select(2, x[name](x, 2)):type() == 'torch.CudaLongTensor', name)
         end
         assert(x:nonzero():type() == 'torch.CudaLongTensor' and x:multinomial(2):type() == 'torch.CudaLongTensor')
         assert(x.new():gt(x, 2):type() == 'torch.CudaTensor')
         assert(x:indexFill(2, torch.CudaLongTensor{1}, 7) == 7 and x[1][1] == 7)
         local state = torch.multinomialAliasSetup(torch.CudaTensor{0, 0, 1})
         assert(state[1]:max() == 2 and torch.multinomialAlias(torch.CudaLongTensor(50), state):eq(3):all())
      end)
   end)

   it('updates an expanded tensor once, as cutorch does', function()
      passes('', function()
         local function expanded(class) return class{{8}}:expand(1, 3) end
         assert(expanded(torch.ClTensor):mul(0.5)[1][1] == 1)
         require 'cltorch.cuda'
         local T = torch.CudaTensor
         assert(expanded(T):mul(0.5)[1][1] == 4 and expanded(T):add(1)[1][1] == 9)
         assert(expanded(T):add(expanded(T))[1][1] == 16 and expanded(T):add(T{{1, 2, 3}})[1][1] == 14)
         assert(expanded(torch.FloatTensor):mul(0.5)[1][1] == 1)
         local large = T(2, 1):fill(3):expand(2, 100000)
         large[T(2, 100000):fill(1):cmul(T{{0}, {1}}:expand(2, 100000)):gt(0)] = 0
         assert(large[1][1] == 3 and large[2][1] == 0)
      end)
   end)

   it("draws on the device, from cutorch's seed", function()
      passes('', function()
         require 'cltorch.cuda'
         local function draw() return torch.cat(torch.CudaTensor(3):uniform(), torch.CudaTensor(3):normal()) end
         torch.manualSeed(5)
         local ofHost, hostState = draw(), torch.getRNGState()
         torch.manualSeed(5)
         assert(hostState:equal(torch.getRNGState()) and draw():equal(ofHost))

         cutorch.manualSeed(1)
         local first, state = draw(), cutorch.getRNGState()
         local second = draw()
         cutorch.manualSeed(1)
         torch.manualSeed(2)
         assert(draw():equal(first) and not first:equal(second))
         draw()
         cutorch.setRNGState(state)
         assert(draw():equal(second))
      end)
   end)

   it('leaves a program of cltorch alone when it loads CUDA files', function()
      passes('', function()
         local saved = torch.load 'spec/fixtures/checkpoints/convnet-cuda-names.t7'
         require 'cltorch.test.compare'(saved.net:forward(saved.input:cl()), saved.output, 1e-4)
         local flat = saved.net:getParameters()
         assert(flat:type() == 'torch.ClTensor' and flat:gt(0):type() == 'torch.ClTensor')
         saved.net._type = 'torch.CudaTensor'
         assert(saved.net:type() == 'torch.ClTensor' and not torch.serialize(flat):find 'Cuda')
         torch.manualSeed(1)
         local expected = torch.DoubleTensor(3):uniform():cl()
         torch.manualSeed(1)
         assert(torch.ClTensor(3):uniform():equal(expected))
         assert(math.abs(torch.ClTensor(1e4):geometric(0.8):mean() - 5) < 0.2)
         require 'cltorch.cuda'
         assert(flat:type() == 'torch.CudaTensor')
      end)
   end)

   local itStandalone = require('spec.standalone.support').itStandalone
   itStandalone("comes with a program's own require of cudnn, and not with a file of its layers", function()
      passes('', function()
         local text = torch.serialize(nn.Tanh():cl(), 'ascii'):gsub('7\nnn%.Tanh', '10\ncudnn.Tanh')
         local layer = torch.deserialize(text, 'ascii')
         assert(torch.type(layer) == 'cudnn.Tanh' and layer:forward(torch.ClTensor{0}):type() == 'torch.ClTensor')
         require 'cudnn'
         assert(layer.output:type() == 'torch.CudaTensor')
      end)
   end)

   it("is followed by a program's worker threads", function()
      passes('', function()
         local threads = require 'threads'
         require 'cltorch.cuda'
         threads.Threads.serialization 'threads.sharedserialize'
         for _, name in ipairs{'cltorch', 'clnn', 'cutorch', 'cunn'} do
            local pool, shared, seen = threads.Threads(1, function() require(name) end), torch.CudaTensor{1, 2}, nil
            pool:addjob(function() return shared:add(1):type(), shared:gt(2) end, function(...) seen = {...} end)
            pool:synchronize()
            pool:terminate()
            assert(seen[1] == 'torch.CudaTensor' and seen[2]:type() == 'torch.CudaByteTensor' and shared[2] == 3)
         end
      end)
   end)

   it("gives the host's values in the layers that branch on CUDA's names", function()
      passes('', function()
         require 'cltorch.cuda'
         local compare = require 'cltorch.test.compare'
         local function rows() return torch.randn(4, 6) end
         for _, case in ipairs{
            {nn.CAdd(6), rows()}, {nn.CAdd(1, 3, 1), torch.randn(4, 3, 2)}, {nn.CMul(6), rows()},
            {nn.CMul(1, 3, 1), torch.randn(4, 3, 2)}, {nn.Euclidean(6, 3), rows()},
            {nn.WeightedEuclidean(6, 3), rows()}, {nn.LookupTable(5, 2), torch.Tensor{1, 5, 1}},
            {nn.Max(2), rows()}, {nn.Normalize(math.huge), rows():abs()},
            {nn.SpatialMaxPooling(2, 2), torch.randn(2, 4, 4)},
            {nn.SpatialAdaptiveMaxPooling(3, 4), torch.randn(2, 2, 11, 7)},
         } do
            local layer, input = unpack(case)
            local gradOutput = layer:forward(input):clone():normal()
            local function results(typeName)
               layer:type(typeName):zeroGradParameters()
               local x = input:type(typeName)
               local found = {layer:forward(x):clone(), layer:backward(x, gradOutput:type(typeName)):clone()}
               for _, sums in ipairs(select(2, layer:parameters()) or {}) do table.insert(found, sums:clone()) end
               return found
            end
            local expected = results 'torch.DoubleTensor'
            for _, typeName in ipairs{'torch.CudaTensor', 'torch.DoubleTensor'} do
               for i, found in ipairs(results(typeName)) do compare(found, expected[i], 1e-4) end
            end
         end
         local pooling = nn.SpatialAdaptiveMaxPooling(2, 1):cuda()
         pooling:forward(torch.CudaTensor{{{0, 0, 0, 9}, {8, 0, 0, 0}}})
         compare(pooling.indices, torch.DoubleTensor{{{{2, 1}}}, {{{1, 2}}}}, 0)
      end)
   end)

   it('has every element type, and mixes integers with floats', function()
      passes('', function()
         require 'cltorch.cuda'
         local compare, D = require 'cltorch.test.compare', torch.DoubleTensor
         local x = torch.CudaTensor{1.5, -2.5, 3}
         local longs = x:cudaLong()
         assert(torch.type(longs) == 'torch.CudaLongTensor' and torch.type(x:cudaHalf()) == 'torch.CudaHalfTensor')
         compare(longs:add(1), D{2, -1, 4})
         compare(x, D{1.5, -2.5, 3})
         compare(torch.cmul(x, x:gt(0):cudaByte()), D{1.5, 0, 3})
         compare(torch.CudaLongTensor{1, 2, 3}:eq(torch.CudaTensor{1, 0, 3}), D{1, 0, 1})
         compare(torch.CudaByteTensor{1, 0, 1}:cmul(torch.CudaTensor{1, 1, 0}), D{1, 0, 0})
         compare(torch.cat({x, longs}, 1), D{1.5, -2.5, 3, 2, -1, 4})
         local layer = nn.Linear(3, 2):cuda()
         compare(layer:forward(longs):clone(), layer:forward(longs:cuda()))
         assert(torch.type(nn.Linear(2, 3):cudaHalf().weight) == 'torch.CudaHalfTensor' and cutorch.hasHalf)
         assert(torch.type(torch.FloatTensor(3):copyAsync(x)) == 'torch.FloatTensor')
      end)
   end)

   it("gives geometric cutorch's meaning, on the device alone", function()
      passes('', function()
         torch.manualSeed(1)
         assert(math.abs(torch.ClTensor(1e4):geometric(0.8):mean() - 5) < 0.2)
         require 'cltorch.cuda'
         assert(math.abs(torch.CudaTensor(1e4):geometric(0.8):mean() - 1.25) < 0.03)
         assert(math.abs(torch.geometric(torch.CudaTensor(1e4), 0.8):mean() - 1.25) < 0.03)
         assert(math.abs(torch.DoubleTensor(1e4):geometric(0.8):mean() - 5) < 0.2)
      end)
   end)

   it('loads files that hold CUDA tensors', function()
      passes('', function()
         require 'cltorch.cuda'
         local compare = require 'cltorch.test.compare'
         local saved = torch.load 'spec/fixtures/checkpoints/convnet-cuda-names.t7'
         compare(saved.net:forward(saved.input:cuda()), saved.output, 1e-4)
         compare(saved.net:backward(saved.input:cuda(), saved.output:cuda()), saved.gradInput, 1e-4)

         local function asCuda(longs)
            local text = torch.serialize(longs, 'ascii'):gsub('(%d+)\ntorch%.Long', function(length)
               return length + 4 .. '\ntorch.CudaLong'
            end)
            return torch.deserialize(text, 'ascii')
         end
         local longs = asCuda(torch.LongTensor{7, 2^40 + 1})
         assert(torch.type(longs) == 'torch.CudaLongTensor')
         compare(longs, torch.DoubleTensor{7, 2^40 + 1}, 0)
         assert(asCuda(torch.LongTensor(torch.LongStorage():resize(0), 1)):nElement() == 0)
      end)
   end)

   it('refuses beside the real cutorch, with which plain cltorch works', function()
      passes('', function()
         -- Like the real one, this replaces `copy` with a function that knows nothing of ClTensors.
         function package.preload.cutorch()
            local Cuda = torch.class 'torch.CudaTensor'
            function Cuda:resize(sizes) self.values = torch.FloatTensor(sizes) return self end
            function Cuda:size() return self.values:size() end
            function Cuda:nElement() return self.values:nElement() end
            function Cuda:copy(source)
               assert(torch.type(source) ~= 'torch.ClTensor', 'cutorch cannot copy this')
               self.values:copy(source)
               return self
            end
            for _, class in ipairs{torch.FloatTensor, torch.DoubleTensor, torch.FloatStorage} do
               local plain = class.copy
               function class.copy(destination, source)
                  assert(not torch.type(source):find '^torch%.Cl', 'cutorch cannot copy this')
                  return plain(destination, torch.type(source) == 'torch.CudaTensor' and source.values or source)
               end
            end
            return {}
         end
         require 'cutorch'
         local compare, x = require 'cltorch.test.compare', torch.ClTensor{1, 2}
         compare(torch.FloatTensor(2):copy(x), torch.DoubleTensor{1, 2})
         assert(tostring(x):find 'ClTensor of size 2' and torch.FloatStorage(2):copy(x:storage())[2] == 2)
         assert(torch.type(x:cuda()) == 'torch.CudaTensor')
         compare(torch.ClTensor(2):copy(x:cuda()), x)
         assert(select(2, pcall(require, 'cltorch.cuda')):find 'the real one is loaded')
      end)
   end)
end)
