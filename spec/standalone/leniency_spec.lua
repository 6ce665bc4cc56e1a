-- What programs count on beyond Torch7's manuals. These also pass in Torch7, which is where the values come from.
-- luacheck: read globals table.prune
require 'cltorch.torch'
require 'nngraph'
require 'optim'
require 'xlua'
local ffi = require 'ffi'
local support = require 'spec.standalone.support'
local itStandalone = support.itStandalone

describe("Torch7's names", function()
   itStandalone('are all there, but for those that the manual lists', function()
      local missing = {}
      for line in io.lines 'spec/fixtures/torch7-names.txt' do
         local ownerName, names = line:match '^([%w.]+) (.*)'
         local owner = ownerName and (torch.getmetatable(ownerName) or support.evaluate(ownerName))
         for name in (names or ''):gmatch '%S+' do
            -- A tensor's table `nn` comes with the first rock that has functions for it.
            if owner and owner[name] == nil and name ~= 'nn' then table.insert(missing, ownerName .. '.' .. name) end
         end
      end
      assert.same({
         'graph.Node.bfs_dirty', 'graph.Node.dfs_dirty', 'nn.testTHNN',
         'nn.Convert.bf', 'nn.Convert.bt', 'nn.Convert.default', 'nn.Convert.findAxis', 'nn.Convert.transpose',
         'nn.GPU.recursiveModuleDevice', 'nn.GPU.recursiveSetDevice', 'nn.IndexLinear.longTensor',
         'nn.IndexLinear.reshapeInput', 'nn.SparseLinear.reshapeInput', 'nn.UpSampling.setSize',
         'nn.VolumetricMaxUnpooling.setParams', 'nn.WeightNorm.permuteOut', 'paths.getregistryvalue',
         'torch.Allocator',
      }, missing)
   end)

   it('include the parts that programs require', function()
      assert.is_true(require('nngraph.utils').istable {})
      assert.is_false(require('nngraph.utils').istable(nn.Identity()))
      assert.equal(sys.COLORS.red, require('sys.colors').red)
      for _, name in ipairs{'graph.Node', 'nngraph.gmodule', 'optim.fista', 'torch.TestSuite'} do require(name) end
   end)

   it("include the helpers that nn's subclasses call", function()
      local x = torch.zeros(2, 3, 4)
      assert.equal(3, nn.JoinTable(2, 2):_getPositiveDimension{x})
      assert.equal(2, nn.Sum(-2):_getPositiveDimension(x))
      local lookup = nn.LookupTable(2, 2)
      lookup:backCompatibility()
      assert.same({1, 2}, lookup:makeInputContiguous(torch.Tensor{1, 2}):totable())
      assert.has_error(function() nn.BatchNormalization(3):checkInputDim(x) end)
      nn.BatchNormalization(4):checkInputDim(x[1])
      local enlarge = nn.SpatialUpSamplingBilinear(2)
      enlarge:setSize(x:view(1, 2, 3, 4))
      assert.same({1, 2, 6, 8}, enlarge.outputSize:totable())
      local concat = nn.DepthConcat(1):add(nn.Identity())
      concat:forward(x)
      assert.equal(14, concat:windowNarrow(x, torch.zeros(1, 3, 2), 2):storageOffset())
   end)

   it('include a forward pass of a graph by another method', function()
      local input = nn.Identity()()
      local net = nn.gModule({input}, {nn.Tanh()(input), nn.Sigmoid()(input)})
      assert.same({3, 3}, net:runForwardFunction(function(_, value) return value + 1 end, 1))
      assert.equal(0.5, net:runForwardFunction('forward', torch.zeros(1))[2][1])
   end)
end)

describe('a container', function()
   local ARGUMENTS = {
      updateOutput = 1, updateGradInput = 2, accGradParameters = 3, zeroGradParameters = 0, updateParameters = 1,
      training = 0, evaluate = 0, clearState = 0,
   }

   local function strict(calls)
      local child = nn.Linear(2, 2)
      for method, count in pairs(ARGUMENTS) do
         child[method] = function(self, ...)
            assert.equal(count, select('#', ...), method)
            calls[method] = true
            return nn.Linear[method](self, ...)
         end
      end
      return child
   end

   it('passes its children no surplus nil', function()
      local x = torch.ones(1, 2)
      for _, case in ipairs{
         {nn.Sequential(), x}, {nn.Parallel(1, 1), x}, {nn.ParallelTable(), {x}}, {nn.MapTable(), {x}},
         {nn.DepthConcat(1), x},
      } do
         local calls = {}
         local net, input = case[1]:add(strict(calls)), case[2]
         net:updateGradInput(input, net:forward(input))
         net:accGradParameters(input, net.output, 1)
         net:updateParameters(0.1)
         for _, method in ipairs{'zeroGradParameters', 'training', 'evaluate', 'clearState'} do net[method](net) end
         for method in pairs(ARGUMENTS) do assert(calls[method], method) end
      end
   end)

   it('that runs side by side is frozen by replacing its accGradParameters', function()
      local x = torch.ones(1, 2)
      for _, case in ipairs{{nn.Parallel(1, 1), x}, {nn.ParallelTable(), {x}}} do
         local net, input = case[1]:add(nn.Linear(2, 2)), case[2]
         net.accGradParameters = function() end
         net:zeroGradParameters()
         net:backward(input, net:forward(input))
         assert.equal(0, net:get(1).gradWeight:norm())
      end
   end)
end)

describe('the FFI', function()
   it("knows Torch's types", function()
      for _, name in ipairs{'THFloatStorage', 'THLongTensor', 'THByteTensor', 'THHalf', 'THGenerator'} do
         assert.equal(ffi.sizeof 'void *', ffi.sizeof(name .. ' *'))
      end
      local x = torch.FloatTensor(2)
      assert.equal(torch.pointer(x), tonumber(torch.cdata(x, true)))
      assert.is_nil(torch.data(nil))
   end)

   it('gives an address that a storage can wrap', function()
      local memory = ffi.new('float[4]', 1, 2, 3, 4)
      local storage = torch.FloatStorage(3, tonumber(ffi.cast('intptr_t', memory + 1)))
      torch.FloatTensor(storage):mul(2)
      assert.same({4, 6, 8}, storage:totable())
      assert.has_error(function() storage:resize(9) end)
      storage = nil
      collectgarbage()
      assert.same({1, 4, 6, 8}, {memory[0], memory[1], memory[2], memory[3]})
   end)

   itStandalone('has its impossible addresses refused', function()
      assert.matches('address is null', support.raised(torch.FloatStorage, 1, 0))
      assert.matches('no multiple', support.raised(torch.FloatStorage, 1, 6))
      assert.equal(0, torch.FloatStorage(0, 0):size())
   end)
end)

describe('torch', function()
   it('takes an object for its class in isTypeOf', function()
      assert.is_true(torch.isTypeOf(torch.FloatTensor(1), torch.FloatTensor(2)))
      assert.is_false(torch.isTypeOf(torch.FloatTensor(1), torch.IntTensor(2)))
      assert.is_true(torch.isTypeOf(nn.ReLU(), nn.Threshold()))
   end)

   it('deserializes a slice of a tensor', function()
      local bytes = torch.CharTensor(torch.serializeToStorage{n = 5})
      local longer = torch.CharTensor(bytes:size(1) + 8):fill(7)
      assert.equal(5, torch.deserializeFromStorage(longer:narrow(1, 4, bytes:size(1)):copy(bytes)).n)
   end)

   it('resizes to nothing', function()
      assert.equal(0, torch.Tensor(2, 2):resize():dim())
   end)
end)

describe('a script', function()
   local folder
   before_each(function() folder = support.newFolder() end)
   after_each(function() paths.rmall(folder, 'yes') end)

   local function output(variables, code)
      paths.mkdir(folder .. '/sub')
      support.write(folder .. '/sub/main.lua', code)
      local status, text = support.shell(('%s scripts/th %s/sub/main.lua'):format(variables, folder))
      assert(status == 0, text)
      return text
   end

   it('requires the folder above, and data', function()
      support.write(folder .. '/init.lua', 'return "parent"')
      torch.save(folder .. '/saved.th', {n = 5})
      assert.equal('parent5', output('', 'io.write(require "..", require("../saved").n)'))
   end)

   it('takes its options from the environment', function()
      assert.equal('10 true b 0.5', output('depth=10 fast=True name=b', [[
         local o = xlua.envparams{depth = 50, fast = false, name = 'a', rate = 0.5}
         io.write(('%d %s %s %s'):format(o.depth, o.fast == true, o.name, o.rate))]]))
   end)

   it('adds to its log', function()
      support.write(folder .. '/log', 'before ')
      output('', ('xlua.log(%q, true) io.write("after")'):format(folder .. '/log'))
      assert.equal('before after', require('pl.utils').readfile(folder .. '/log'))
   end)
end)

describe('table.prune', function()
   it('merges the items that have one key', function()
      local items = table.prune({1, 2, 3, 5}, function(n) return n % 2 end, function(a, b) return a + b end)
      table.sort(items)
      assert.same({2, 9}, items)
   end)
end)

describe('a confusion matrix', function()
   itStandalone('is drawn with its best class first', function()
      local matrix = optim.ConfusionMatrix{'a', 'b'}
      matrix:batchAdd(torch.Tensor{1, 2, 2, 2, 2}, torch.Tensor{1, 1, 1, 1, 2})
      local picture = matrix:render('score', false, 10, 50)
      assert.same({3, 20, 70}, picture:size():totable())
      assert.same({1, 0, 0.75, 0.25}, {picture[1][1][1], picture[1][1][11], picture[1][11][1], picture[1][11][11]})
   end)
end)
