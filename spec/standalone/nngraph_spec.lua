require 'clnn'
require 'nngraph'
local graph = _G.graph
local support = require 'spec.standalone.support'
local itStandalone = support.itStandalone
local compare = require 'cltorch.test.compare'

local D = torch.DoubleTensor

describe('nngraph', function()
   it('nests outputs, and unwraps a table of one', function()
      local a, b = nn.Identity()(), nn.Identity()()
      local net = nn.gModule({a, b}, {nngraph.nest{a, {b:split(1)}}})
      local x, y = D{1}, D{2}
      local output = net:forward{x, {y}}
      assert.is_true(output[1] == x and output[2][1] == y)
      local gradInput = net:backward({x, {y}}, {D{3}, {D{4}}})
      assert.same({3, 4}, {gradInput[1][1], gradInput[2][1][1]})
   end)

   for _, convert in ipairs{'double', 'cl'} do
      it('takes ClassNLLCriterion as a node, after :' .. convert .. '()', function()
         local scores, classes = nn.Identity()(), nn.Identity()()
         local net = nn.gModule({scores, classes}, {nn.ClassNLLCriterion(){scores, classes}})
         local function converted(value) return value[convert](value) end
         for _, target in ipairs{converted(D{1, 2}), torch._standalone and torch.LongTensor{1, 2}} do
            local input = {converted(D{{-1, -2}, {-3, -5}}), target}
            compare(converted(net):forward(input), D{3})
            local gradInput = net:backward(input, converted(D{2}))
            compare(gradInput[1], D{{-1, 0}, {0, -1}})
            compare(gradInput[2]:double(), D{0, 0})
         end
      end)
   end

   itStandalone('warns of parameters that reach no output, and of nothing else', function()
      local status, output = support.shell(support.th('-l', 'nngraph', '-e', [[
         local x = nn.Identity()()
         nn.Linear(2, 2)(nn.Tanh()(x))
         print(#nn.gModule({x}, {nn.Abs()(x)}).modules)]]))
      assert.equal(0, status)
      assert.matches('^Warning: [^\n]*nn.Linear node made at [^\n]*:2, which reaches no output\n2\n$', output)
   end)

   itStandalone('lets a dropped network be collected, after its passes have been compiled', function()
      local alive = setmetatable({}, {__mode = 'v'})
      local function trainAndDrop(trial)
         local x, layer = nn.Identity()(), nn.Linear(4, 4)
         local network, input = nn.gModule({x}, {nn.Tanh()(layer(x))}), torch.zeros(2, 4)
         for _ = 1, 100 do network:backward(input, network:forward(input)) end
         layer.hook = function() return network end
         alive[trial] = layer
      end
      for trial = 1, 5 do trainAndDrop(trial) end
      collectgarbage()
      collectgarbage()
      assert.is_nil((next(alive)))
   end)

   itStandalone('writes a network as Graphviz text', function()
      local folder = support.newFolder()
      finally(function() paths.rmall(folder, 'yes') end)
      local x = nn.Identity()():annotate{name = 'a "b"', graphAttributes = {color = 'red'}}
      graph.dot(nn.gModule({x}, {nn.Linear(2, 3)(x)}).fg, 'The net', folder .. '/net')
      local text = support.read(folder .. '/net.dot')
      assert.matches('^digraph G {.*"The net".*%[color=red label="a \\"b\\".*}\n$', text)
      assert.matches('nn.Linear(2 -> 3)', text, 1, true)
      assert.equal(3, select(2, text:gsub('\nn%d %-> n%d;', '')))
      assert.equal(paths.findprogram 'dot' ~= nil, paths.filep(folder .. '/net.svg'))
   end)
end)

describe('graph', function()
   it('finds cycles, and clones', function()
      local a, b, c, network = graph.Node 'a', graph.Node 'b', graph.Node 'c', graph.Graph()
      network:add{graph.Edge(a, b), graph.Edge(b, c)}
      local copy = network:clone()
      network:add(graph.Edge(c, b))
      assert.same({true, false, 'c'}, {network:hasCycle(), copy:hasCycle(), copy:leaves()[1].data})
   end)
end)
