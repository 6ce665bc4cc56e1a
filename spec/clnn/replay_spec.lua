-- Replay must not be observable: each test runs the same script with it on and off, and compares all that it can see.
local support = require 'spec.clnn.support'
require 'nngraph'

local WIDTH = 6

-- A module of a script's own, which counts its calls.
local Counter, parent = torch.class('ReplaySpecCounter', 'nn.Module')
function Counter:__init()
   parent.__init(self)
   self.calls = 0
end
function Counter:updateOutput(input)
   self.calls = self.calls + 1
   return self.output:add(input, self.calls / 100)
end
function Counter:updateGradInput(_, gradOutput) return self.gradInput:set(gradOutput) end

local function pick(list) return list[torch.random(#list)] end

local function chain(...)
   local network = nn.Sequential()
   for _, module in ipairs{...} do network:add(module) end
   return network
end

local function branches(...)
   local container = nn.ConcatTable()
   for _, module in ipairs{...} do container:add(module) end
   return container
end

local function linear() return nn.Linear(WIDTH, WIDTH) end

-- Each takes and gives a batch of WIDTH columns.
local LAYERS = {linear, linear, nn.Tanh, nn.Sigmoid, nn.Identity, nn.SoftMax, nn.ELU, Counter.new,
   function() return chain(linear(), nn.ReLU(true)) end,
   function() return nn.Dropout(0.3) end,
   function() return nn.MulConstant(0.5) end,
   function() return nn.CMul(WIDTH) end,
   function() return nn.BatchNormalization(WIDTH) end,
   function() return chain(nn.Linear(WIDTH, WIDTH + 2), nn.Narrow(2, 2, WIDTH)) end,
   function() return chain(nn.Reshape(2, 3, true), nn.SplitTable(2), nn.JoinTable(2)) end,
   function() return chain(branches(linear(), nn.Tanh()), pick{nn.CAddTable, nn.CMulTable, nn.CSubTable}()) end,
   function() return chain(nn.View(-1, 2, 3), nn.Transpose{2, 3}, nn.Contiguous(), nn.View(-1, WIDTH)) end,
   function()
      return chain(nn.View(-1, 1, 2, 3), nn.SpatialConvolution(1, 4, 3, 3, 1, 1, 1, 1), nn.SpatialMaxPooling(1, 1),
         nn.Mean(2), nn.View(-1, WIDTH))
   end,
}

local function randomSequence()
   local network = nn.Sequential()
   for _ = 1, 6 do network:add(pick(LAYERS)()) end
   return network
end

local function randomGraph()
   local inputs = {nn.Identity()(), nn.Identity()()}
   local nodes = {nn.CAddTable(){linear()(inputs[1]), inputs[2]}}
   for i = 2, 6 do nodes[i] = nn.CAddTable(){pick(LAYERS)()(nodes[i - 1]), pick(nodes)} end
   local left, right = nn.SplitTable(2)(nn.Reshape(2, 3, true)(nodes[6])):split(2)
   return nn.gModule(inputs, {nn.JoinTable(2){right, left}, nn.Tanh()(nodes[3])})
end

local function some(network, class)
   local found = network:findModules(class)
   return #found > 0 and pick(found) or {}
end

local function halve(self, input) return self.output:mul(input, 0.5) end

-- What a script may do between two steps. `run` holds the network, the tensors that it is given, and the scale.
local CHANGES = {
   function(run) run.network:evaluate() end,
   function(run) run.network:training() end,
   function(run) run.network:clearState() end,
   function(run) run.network:getParameters() end,
   function(run) run.network = run.network:clone() end,
   function(run) run.scale = torch.uniform() end,
   function(run) run.rows = torch.random(2, 5) end,
   function(run) run.input = torch.ClTensor() end,
   function(run) run.gradOutput = torch.ClTensor() end,
   function(run) run.isSliced = not run.isSliced end,
   function(run) some(run.network, 'nn.Dropout').p = torch.uniform(0, 0.5) end,
   function(run) some(run.network, 'nn.MulConstant').constant_scalar = torch.uniform() end,
   function(run) some(run.network, 'nn.Narrow').index = torch.random(3) end,
   function(run) some(run.network, 'nn.BatchNormalization').momentum = torch.uniform() end,
   function(run) some(run.network, 'nn.Tanh').updateOutput = halve end,
   function(run) some(run.network, 'nn.Sigmoid').output = torch.ClTensor() end,
   function(run) some(run.network, 'nn.Sigmoid').gradInput = torch.ClTensor() end,
   function(run)
      local layer = some(run.network, 'nn.Linear')
      if layer.weight then layer.weight = layer.weight:clone():mul(0.9) end
   end,
   function(run)
      local layer = some(run.network, 'nn.Linear')
      if layer.weight then layer.weight:set(layer.weight:clone():mul(0.9)) end
   end,
   function(run)
      local reshape = some(run.network, 'nn.Reshape')
      if reshape.size and run.network.forwardnodes == nil then
         reshape.batchsize[2], reshape.batchsize[3] = reshape.batchsize[3], reshape.batchsize[2]
      end
   end,
   function(run)
      local network, substitute = run.network, nn.Tanh():cl()
      if not network.forwardnodes then return network:insert(substitute, torch.random(#network.modules)) end
      for _, node in ipairs(network.forwardnodes) do
         if torch.type(node.data.module) == 'nn.Sigmoid' then node.data.module = substitute end
      end
   end,
   function() nn.Sigmoid.updateOutput = halve end,
   function() cltorch.manualSeed(torch.random(100)) end,
   function() collectgarbage() end,
}

local function note(seen, value)
   if torch.isTensor(value) then
      table.insert(seen, value:nElement() > 0 and value:float() or torch.FloatTensor{0})
   elseif type(value) == 'table' then
      for _, item in ipairs(value) do note(seen, item) end
   end
end

local function step(run, seen)
   local network, rows = run.network, run.rows
   local input = run.isSliced and run.pool:narrow(1, torch.random(4), rows) or run.input:resize(rows, WIDTH):uniform()
   local gradOutput = run.gradOutput:resize(rows, WIDTH):uniform(-1, 1)
   if network.forwardnodes then input, gradOutput = {input, run.pool:sub(1, rows)}, {gradOutput, gradOutput} end
   note(seen, network:forward(input))
   if network.train ~= false then
      if run.isSplit then
         network:updateGradInput(input, gradOutput)
         network:accGradParameters(input, gradOutput, run.scale)
      else
         network:backward(input, gradOutput, run.scale)
      end
   end
   if torch.random(3) > 1 then return end
   for _, module in ipairs(network:listModules()) do
      for _, field in ipairs{'output', 'gradInput', 'gradWeight', 'running_var'} do note(seen, module[field]) end
   end
end

local function script(seed, isReplayed)
   clnn.setReplay(isReplayed)
   torch.manualSeed(seed)
   local seen, sigmoid = {}, nn.Sigmoid.updateOutput
   local run = {network = (seed % 2 == 0 and randomGraph or randomSequence)():cl(), isSplit = seed % 4 == 1, rows = 3,
      input = torch.ClTensor(), gradOutput = torch.ClTensor(), pool = torch.ClTensor(9, WIDTH):uniform()}
   run.network:zeroGradParameters()
   for i = 1, 70 do
      step(run, seen)
      if i > 14 and i % 5 == 0 then pick(CHANGES)(run) end
   end
   nn.Sigmoid.updateOutput = sigmoid
   return seen
end

local function replaysOf(action) return support.cost(action).replays end

local function warmedUp(network, input)
   for _ = 1, 15 do network:backward(input, network:forward(input)) end
   return network
end

describe('replay', function()
   after_each(function() clnn.setReplay(true) end)

   for seed = 1, tonumber(os.getenv 'CLTORCH_REPLAY_SEEDS' or 12) do
      it(('gives what running gives, in random network %d under random changes'):format(seed), function()
         local wanted, got
         assert.equal(0, replaysOf(function() wanted = script(seed, false) end))
         assert.is_true(replaysOf(function() got = script(seed, true) end) > 0)
         assert.equal(#wanted, #got)
         for i, tensor in ipairs(wanted) do
            assert.same(tensor:size():totable(), got[i]:size():totable())
            support.near(tensor, got[i], 1e-4 * math.max(1, tensor:clone():abs():max()))
         end
      end)
   end

   it("calls a script's own module between two stretches", function()
      local counter, input = Counter.new(), torch.ClTensor(3, WIDTH):uniform()
      local network = warmedUp(chain(linear(), nn.Tanh(), counter, linear(), nn.Tanh()):cl(), input)
      assert.equal(2, replaysOf(function() network:forward(input) end))
      assert.equal(16, counter.calls)
   end)

   it('still reports a bad index', function()
      local input = torch.ClTensor{1, 2, 3}
      local network = warmedUp(chain(nn.LookupTable(4, WIDTH), linear(), nn.Tanh()):cl(), input)
      input[2] = 5
      local replays = cltorch.stats().replays
      assert.matches('LookupTable', support.raised(function() return network:forward(input):sum() end))
      assert.equal(replays + 1, cltorch.stats().replays)
   end)

   it('leaves nothing in a checkpoint', function()
      local function saved(isReplayed)
         clnn.setReplay(isReplayed)
         torch.manualSeed(1)
         return #torch.serialize(warmedUp(chain(linear(), nn.Tanh()):cl(), torch.ClTensor(3, WIDTH):uniform()))
      end
      assert.equal(saved(false), saved(true))
   end)

   it('keeps neither a network nor its replaced weights alive', function()
      local alive = setmetatable({}, {__mode = 'v'})
      local network = warmedUp(chain(linear(), nn.Tanh()):cl(), torch.ClTensor(3, WIDTH):uniform())
      alive.weight, network:get(1).weight = network:get(1).weight, nil
      alive.network = warmedUp(chain(linear(), nn.Tanh()):cl(), torch.ClTensor(3, WIDTH):uniform())
      collectgarbage()
      collectgarbage()
      assert.is_nil(next(alive))
      assert.equal(2, network:size())
   end)
end)
