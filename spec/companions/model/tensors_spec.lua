require 'clnn'
require 'nngraph'
local model = require 'cltorch.model'
local support = require 'spec.companions.model.support'

local raised, sequence = support.raised, support.sequence

local function contains(text, part) assert.matches(part, text, 1, true) end

describe('files of tensors', function()
   local folder
   before_each(function() folder = support.newFolder() .. '/' end)
   after_each(function() paths.rmall(folder, 'yes') end)

   support.withPython('go to and from NumPy and safetensors in every type', function()
      support.python('formats.py', 'write', folder)
      local counts = torch.range(1, 24):view(2, 3, 4):totable()
      local named, metadata = model.loadSafetensors(folder .. 'all.safetensors')
      for code, element in pairs{
         u1 = 'Byte', i1 = 'Char', i2 = 'Short', i4 = 'Int', i8 = 'Long', f2 = 'Half', f4 = 'Float', f8 = 'Double',
         u2 = 'Int', u4 = 'Long', u8 = 'Long',
      } do
         for _, tensor in ipairs{named[code], model.loadNpy(folder .. code .. '.npy')} do
            assert.equal('torch.' .. element .. 'Tensor', torch.type(tensor))
            assert.same(counts, tensor:double():totable())
         end
      end
      for name, tensor in pairs(named) do model.saveNpy(folder .. 'copy-' .. name .. '.npy', tensor) end
      model.saveSafetensors(folder .. 'copy.safetensors', named, metadata)
      support.python('formats.py', 'check', folder)

      assert.same(counts, model.loadNpy(folder .. 'fortran.npy'):totable())
      assert.same(counts, model.loadNpy(folder .. 'big.npy'):totable())
      assert.same({7}, model.loadNpy(folder .. 'scalar.npy'):totable())
      assert.equal(0, model.loadNpy(folder .. 'empty.npy'):nElement())
      assert.equal(1, model.loadNpy(folder .. 'truth.npy'):sum())
      contains(raised(model.loadNpy, folder .. 'text.npy'), 'no tensor for the type <U1')
      contains(raised(model.loadNpy, folder .. 'complex.npy'), 'no tensor for the type <c16')
   end)

   it('take views, empty tensors and tensors of the device', function()
      local view = torch.range(1, 12):view(3, 4):t():narrow(1, 2, 2)
      local named = {view = view, device = view:cl(), half = view:clHalf(), long = view:clLong()}
      named.empty = torch.Tensor()
      model.saveSafetensors(folder .. 'é.safetensors', named)
      local loaded = model.loadSafetensors(folder .. 'é.safetensors')
      for name, tensor in pairs(named) do
         model.saveNpy(folder .. 'one.npy', tensor)
         for _, copy in ipairs{loaded[name], model.loadNpy(folder .. 'one.npy')} do
            assert.same(name == 'empty' and {} or view:totable(), copy:double():totable())
         end
      end
      assert.equal('torch.HalfTensor', torch.type(loaded.half))
   end)

   it('widen bfloat16 to floats', function()
      local header = '{"a":{"dtype":"BF16","shape":[2],"data_offsets":[0,4]}}'
      support.write(folder .. 'b', string.char(#header, 0, 0, 0, 0, 0, 0, 0) .. header .. '\192\63\32\193')
      assert.same({1.5, -10}, model.loadSafetensors(folder .. 'b').a:totable())
   end)

   it('name the file when it is cut short, garbled or missing', function()
      model.saveNpy(folder .. 'a.npy', torch.ones(3, 2))
      model.saveSafetensors(folder .. 'a.safetensors', {a = torch.ones(3, 2)})
      for name, load in pairs{['a.npy'] = model.loadNpy, ['a.safetensors'] = model.loadSafetensors} do
         local bytes, damaged = support.read(folder .. name), folder .. 'damaged'
         for length = 0, #bytes - 1 do
            support.write(damaged, bytes:sub(1, length))
            contains(raised(load, damaged), 'cannot load <' .. damaged .. '>: ')
         end
         support.write(damaged, (bytes:gsub('3,', '9,')))
         contains(raised(load, damaged), 'corrupt')
         contains(raised(load, folder .. 'absent'), 'absent')
         contains(raised(load, folder), 'not a regular file')
      end
      contains(raised(model.saveNpy, folder .. 'absent/a.npy', torch.ones(1)), 'cannot save')
      contains(raised(model.saveSafetensors, folder .. 'b', {a = 1}), "'a' must be a tensor, not number")
   end)
end)

describe('weights by name', function()
   local function named(name, module)
      module.name = name
      return module
   end

   local function network()
      local input = nn.Identity()()
      local graph = nn.gModule({input}, {nn.Linear(2, 2)(nn.Linear(2, 2)(input):annotate{name = 'hidden'})})
      local block = named('block', sequence(sequence(named('norm', nn.BatchNormalization(2)), nn.PReLU())))
      return sequence(nn.GPU(nn.Linear(3, 2), 1), block, graph, named('block', nn.Mul()))
   end

   it('follow names where there are any, and positions elsewhere', function()
      assert.same({
         '1.weight', '1.bias', 'block.norm.weight', 'block.norm.bias', 'block.norm.running_mean',
         'block.norm.running_var', 'block.1.2.weight', 'hidden.weight', 'hidden.bias', '3.3.weight', '3.3.bias',
         '4.weight',
      }, select(2, model.namedTensors(network())))
   end)

   it('go from one network to another, on the device, through a file', function()
      local file, source, target = os.tmpname() .. '.safetensors', network():cl(), network():cl()
      source:forward(torch.randn(4, 3):cl())
      model.save(file, source)
      assert.same({}, model.loadWeights(target, file))
      contains(model.info(file), '\n  hidden.weight: torch.FloatTensor 2x2\n')
      os.remove(file)
      os.remove(file:match '(.*)%.')
      local input = torch.randn(4, 3):cl()
      for _, net in ipairs{source, target} do net:evaluate() end
      assert.same(source:forward(input):totable(), target:forward(input):totable())
   end)

   it('have the same shape in both kinds of convolution', function()
      local source, target = nn.SpatialConvolutionMM(2, 3, 4, 5), nn.SpatialConvolution(2, 3, 4, 5)
      model.loadWeights(target, (model.namedTensors(source)))
      assert.same(source.weight:view(-1):totable(), target.weight:view(-1):totable())
   end)

   it('can be renamed, and tell which were not used', function()
      local linear, given = nn.Linear(1, 1), {['fc.weight'] = torch.ones(1, 1), ['fc.bias'] = torch.ones(1), steps = 3}
      assert.same({'steps'}, model.loadWeights(linear, given, function(name) return 'fc.' .. name end))
      assert.equal(3, linear:forward(torch.Tensor{2})[1])
   end)

   it('list all that is missing or of the wrong shape, and then change nothing', function()
      local target, given = network(), model.namedTensors(network())
      local before = target:get(1):get(1).weight:totable()
      given['1.bias'], given['4.weight'], given['hidden.weight'] = nil, nil, torch.ones(4)
      contains(raised(model.loadWeights, target, given),
         '\n  1.bias (2) is missing\n  hidden.weight is 4, and the network needs 2x2\n  4.weight (1) is missing')
      assert.same(before, target:get(1):get(1).weight:totable())
   end)
end)
