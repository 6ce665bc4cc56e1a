-- Trains a random recurrent language model that is unrolled into clones, as char-rnn's is. The clones share their
-- weights and gradients, and within each the decoder is tied to the embedding. The device, which replays the clones
-- and reorders their products, must follow the host's doubles step for step.

require 'nngraph'

local WORDS, BATCH, ITERATIONS = 11, 5, 12
local SHARED = {'weight', 'bias', 'gradWeight', 'gradBias'}

local function pick(list) return list[torch.random(#list)] end

-- Gives a graph from {word, state} to {scores, state}, and a function that ties the weights of any copy of it.
local function randomCell(width)
   local word, state = nn.Identity()(), nn.Identity()()
   local function named(name, module)
      module.name = name
      return module
   end
   local embedded = named('embedding', nn.LookupTable(WORDS, width))(word)
   local sum = nn.CAddTable(){named('first', nn.Linear(width, width))(state), nn.Linear(width, width)(embedded)}
   local hidden = pick{nn.Tanh, nn.Sigmoid, nn.SoftSign}()(sum)
   local gate = nn.Sigmoid()(named('second', nn.Linear(width, width))(pick{hidden, state, embedded}))
   hidden = pick{nn.CMulTable, nn.CSubTable}(){hidden, gate}
   local scores = nn.LogSoftMax()(named('decoder', nn.Linear(width, WORDS))(hidden))
   local tiesLayers = torch.random(2) == 1
   return nn.gModule({word, state}, {scores, hidden}), function(cell)
      local modules = {}
      for _, module in ipairs(cell:listModules()) do modules[module.name or ''] = module end
      modules.decoder:share(modules.embedding, 'weight', 'gradWeight')
      if tiesLayers then modules.second:share(modules.first, unpack(SHARED)) end
      return cell
   end
end

-- Gives the losses and the last parameters. `lengths` has the number of steps of each iteration.
local function train(cell, words, lengths, width)
   local parameters, gradients = cell:getParameters()
   local clones, criteria, losses = {}, {}, {}
   for t = 1, words:size(2) - 1 do
      clones[t], criteria[t] = cell:clone(unpack(SHARED)), nn.ClassNLLCriterion():type(parameters:type())
   end
   local carried = parameters.new(BATCH, width):zero()
   for iteration, length in ipairs(lengths) do
      local text, states, loss = words[iteration]:typeAs(parameters), {[0] = carried}, 0
      gradients:zero()
      for t = 1, length do
         local output = clones[t]:forward{text[t], states[t - 1]}
         states[t], loss = output[2], loss + criteria[t]:forward(output[1], text[t + 1])
      end
      local gradState = carried:clone():zero()
      for t = length, 1, -1 do
         local gradScores = criteria[t]:backward(clones[t].output[1], text[t + 1])
         gradState = clones[t]:backward({text[t], states[t - 1]}, {gradScores, gradState})[2]
      end
      parameters:add(-0.05, gradients:clamp(-2, 2))
      carried:copy(states[length])
      losses[iteration] = loss
   end
   return torch.DoubleTensor(losses), parameters:double()
end

return function(seed)
   local compare = require 'cltorch.test.compare'
   torch.manualSeed(seed)
   local width, steps = pick{6, 16, 36}, torch.random(3, 9)
   local cell, tie = randomCell(width)
   local words, lengths = torch.DoubleTensor(ITERATIONS, steps + 1, BATCH):random(WORDS), {}
   for i = 1, ITERATIONS do lengths[i] = torch.random(5) == 1 and torch.random(steps) or steps end

   local replays = cltorch.stats().replays
   local losses, parameters = train(tie(cell:clone():cl()), words, lengths, width)
   assert(cltorch.stats().replays > replays, 'nothing was replayed')
   local wantedLosses, wantedParameters = train(tie(cell), words, lengths, width)
   compare(losses, wantedLosses, 1e-4, 'the losses of seed ' .. seed)
   compare(parameters, wantedParameters, 1e-4, 'the parameters of seed ' .. seed)
end
