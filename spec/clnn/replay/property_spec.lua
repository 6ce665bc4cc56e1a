-- Replay must not be observable: each test runs the same script with it on and off, and compares all that it can see.
local support = require 'spec.clnn.replay.support'

local WIDTH, note = support.WIDTH, support.note
local chain, branches, linear = support.chain, support.branches, support.linear

local function pick(list) return list[torch.random(#list)] end

-- Each takes and gives a batch of WIDTH columns.
local LAYERS = {linear, linear, nn.Tanh, nn.Sigmoid, nn.Identity, nn.SoftMax, nn.ELU, support.counter,
   function() return chain(linear(), nn.ReLU(true)) end,
   function() return nn.Dropout(0.3) end,
   function() return nn.MulConstant(0.5) end,
   function() return nn.CMul(WIDTH) end,
   function() return nn.BatchNormalization(WIDTH) end,
   function() return chain(nn.Linear(WIDTH, WIDTH + 2), nn.Narrow(2, 2, WIDTH)) end,
   function() return chain(nn.Reshape(2, 3, true), nn.SplitTable(2), nn.JoinTable(2)) end,
   function() return chain(branches(linear(), nn.Tanh()), pick{nn.CAddTable, nn.CMulTable, nn.CSubTable}()) end,
   function() return support.fill(nn.Concat(2), nn.Linear(WIDTH, 2), chain(nn.Linear(WIDTH, 4), nn.Tanh())) end,
   function() return chain(branches(support.counter(), chain(linear(), nn.Tanh())), nn.CAddTable()) end,
   function() return chain(nn.Replicate(2), nn.Bottle(linear()), nn.Sum(1)) end,
   function() return chain(nn.View(-1, 2, 3), nn.Transpose{2, 3}, nn.Contiguous(), nn.View(-1, WIDTH)) end,
   function()
      return chain(nn.View(-1, 1, 2, 3), nn.SpatialConvolution(1, 4, 3, 3, 1, 1, 1, 1), nn.SpatialMaxPooling(1, 1),
         nn.Mean(2), nn.View(-1, WIDTH))
   end,
}

local function randomSequence()
   local network = nn.Sequential()
   for _ = 1, 6 do network:add(pick(LAYERS)()) end
   if torch.random(2) == 1 then return network end
   return network:add(nn.Reshape(2, 3, true)):add(nn.SplitTable(2))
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

local THNN = torch.getmetatable('torch.ClTensor').THNN

-- What a caller may do with each table that a network gives it, every time. `run.kept` has those of earlier steps.
local HABITS = {
   function() end,
   function(run, given) given[1] = run.pool:sub(1, run.rows):clone() end,
   function(_, given) given[1], given[2] = given[2], given[1] end,
   function(_, given) given[#given] = nil end,
   function(run, given) given[#given + 1], given.extra = run.pool, true end,
   function(run, given) table.insert(run.kept, given) end,
   function(run, given) table.insert(run.kept, given[1]) end,
   function(run, given)
      for _, old in ipairs(run.kept) do
         if type(old) == 'table' and old ~= given then old[1] = run.pool end
      end
      table.insert(run.kept, given)
   end,
   function(_, given) given[1]:set(given[1]:clone()) end,
}

-- What a script may do between two steps. `run` holds the network, the tensors that it is given, and the scale.
local CHANGES = {
   function(run) run.network:evaluate() end,
   function(run) run.network:training() end,
   function(run) run.network:clearState() end,
   function(run) nn.Module.flatten((run.network:parameters())) end,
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
   function(run)
      local data = pick(run.network.forwardnodes or {{data = {}}}).data
      if torch.type(data.module) == 'nn.JoinTable' then
         local sources = data.mapindex
         sources[1], sources[2] = sources[2], sources[1]
         sources[sources[1]], sources[sources[2]] = 1, 2
      end
   end,
   function() nn.Sigmoid.updateOutput = halve end,
   function() THNN.Tanh_updateOutput = THNN.Sigmoid_updateOutput end,
   function(run) run.habit = pick(HABITS) end,
   function(run) run.habit = pick(HABITS) end,
   function() cltorch.manualSeed(torch.random(100)) end,
   function() collectgarbage() end,
}

local function likeAll(value, tensor)
   if type(value) ~= 'table' then return tensor:view(-1):sub(1, value:nElement()):viewAs(value) end
   local items = {}
   for i, item in ipairs(value) do items[i] = likeAll(item, tensor) end
   return items
end

local function step(run, seen)
   local network, rows = run.network, run.rows
   local input = run.isSliced and run.pool:narrow(1, torch.random(4), rows) or run.input:resize(rows, WIDTH):uniform()
   if network.forwardnodes then input = {input, run.pool:sub(1, rows)} end
   local output, gradInput = network:forward(input), nil
   note(seen, output)
   local gradOutput = likeAll(output, run.gradOutput:resize(rows, WIDTH):uniform(-1, 1))
   if network.train ~= false and run.isSplit then
      gradInput = network:updateGradInput(input, gradOutput)
      network:accGradParameters(input, gradOutput, run.scale)
   elseif network.train ~= false then
      gradInput = network:backward(input, gradOutput, run.scale)
   end
   note(seen, gradInput)
   for _, given in pairs{output, gradInput} do
      if type(given) == 'table' then run.habit(run, given) end
   end
   if #run.kept > 3 then table.remove(run.kept, 1) end
   note(seen, run.kept)
   if torch.random(3) > 1 then return end
   for _, module in ipairs(network:listModules()) do
      for _, field in ipairs{'output', 'gradInput', 'gradWeight', 'running_var'} do note(seen, module[field]) end
   end
end

local sigmoid, tanh = nn.Sigmoid.updateOutput, THNN.Tanh_updateOutput

local function restoreFunctions()
   nn.Sigmoid.updateOutput, THNN.Tanh_updateOutput = sigmoid, tanh
end

local function script(seed, seen)
   restoreFunctions()
   torch.manualSeed(seed)
   local run = {network = (seed % 2 == 0 and randomGraph or randomSequence)():cl(), isSplit = seed % 4 == 1, rows = 3,
      input = torch.ClTensor(), gradOutput = torch.ClTensor(), pool = torch.ClTensor(9, WIDTH):uniform(), kept = {},
      habit = HABITS[seed % #HABITS + 1]}
   run.network:zeroGradParameters()
   for i = 1, 70 do
      -- Two sizes take turns, and then each comes after the other's or its own.
      if seed % 3 == 0 then run.rows = (i < 30 and i % 2 or torch.random(0, 1)) == 0 and 3 or 5 end
      step(run, seen)
      if i > 9 and i % 5 == 0 then pick(CHANGES)(run) end
   end
end

describe('replay', function()
   after_each(function()
      restoreFunctions()
      clnn.setReplay 'always'
   end)

   for seed = 1, tonumber(os.getenv 'CLTORCH_REPLAY_SEEDS' or 18) do
      it(('gives what running gives, in random network %d under random changes'):format(seed), function()
         assert.is_true(support.compare(function(seen) script(seed, seen) end) > 0)
      end)
   end
end)
