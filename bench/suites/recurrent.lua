-- One RMSprop step of a character model built on nn.ClLSTM, against cuDNN's LSTM.

require 'optim'
local measure = require 'bench.measure'
local pytorch = require 'bench.peers.pytorch'

-- Layers, width, batch, steps, vocabulary.
local MODELS = {
   {name = 'small', 2, 128, 50, 50, 65, target = 1},
   {name = 'small, 10 x the batch', 2, 128, 500, 50, 65},
   {name = 'small, 10 x the steps', 2, 128, 50, 500, 65, target = 1},
   {name = 'large', 3, 512, 256, 50, 65, target = 1 / 1.6},
}

local function trainer(layers, width, batch, steps, vocabulary)
   local net, criterion = nn.Sequential(), nn.CrossEntropyCriterion():cl()
   for layer = 1, layers do net:add(nn.ClLSTM(layer == 1 and vocabulary or width, width)) end
   net:add(nn.View(batch * steps, width)):add(nn.Linear(width, vocabulary)):cl()
   local parameters, gradients = net:getParameters()
   local text = torch.Tensor(batch, steps + 1):random(vocabulary):cl()
   local symbols = text:narrow(2, 1, steps):clone():view(batch, steps, 1)
   local targets = text:narrow(2, 2, steps):clone():view(-1)
   local input, state = torch.ClTensor(batch, steps, vocabulary), {learningRate = 2e-3, alpha = 0.95}

   local function evaluate()
      gradients:zero()
      local scores = net:forward(input:zero():scatter(3, symbols, 1))
      local loss = criterion:forward(scores, targets)
      net:backward(input, criterion:backward(scores, targets))
      return loss, gradients:clamp(-5, 5)
   end

   -- Along the gradient, the loss must change as fast as the gradient is long.
   local function check(name)
      local direction = select(2, evaluate()):clone()
      local length, distance = direction:norm(), 0.05
      parameters:add(distance / length, direction)
      local above = evaluate()
      parameters:add(-2 * distance / length, direction)
      measure.check(name, (above - evaluate()) / (2 * distance), length, 0.02)
   end
   return function() optim.rmsprop(evaluate, parameters, state) end, check
end

return function(options, add)
   local models = {unpack(MODELS, 1, options.small and 1 or #MODELS)}
   local cudnn = pytorch(options, 'recurrent', models)
   for i, model in ipairs(models) do
      local name, step, check = 'nn.ClLSTM step, ' .. model.name, trainer(unpack(model))
      check(name)
      measure.resetPeak()
      local seconds = measure.seconds(step, 1)
      add{name = name, seconds = seconds, peak = measure.peak(), peers = {{'cuDNN', cudnn[i]}}, target = model.target}
   end
end
