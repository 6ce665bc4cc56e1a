-- The network, its checkpoints, and sampling from it.
local stop = require 'char_lm.stop'

local LanguageModel = {cells = {lstm = nn.ClLSTM, gru = nn.ClGRU, rnn = nn.ClRNN}}
LanguageModel.__index = LanguageModel

local FORMAT = 'char_lm 1'

function LanguageModel.new(vocabulary, design)
   local self = setmetatable({vocabulary = vocabulary, design = {}, layers = {}, adam = {}}, LanguageModel)
   for name in ('cell layers hidden embedding dropout'):gmatch('%S+') do self.design[name] = design[name] end

   local net = nn.Sequential():add(nn.LookupTable(#vocabulary, design.embedding))
   for i = 1, design.layers do
      self.layers[i] = LanguageModel.cells[design.cell](i == 1 and design.embedding or design.hidden, design.hidden)
      self.layers[i].remember_states = true
      net:add(self.layers[i])
      if design.dropout > 0 then net:add(nn.Dropout(design.dropout)) end
   end
   self.net = net:add(nn.View(-1, design.hidden)):add(nn.Linear(design.hidden, #vocabulary)):cl()
   self.parameters, self.gradients = self.net:getParameters()
   return self
end

function LanguageModel:forget()
   for _, layer in ipairs(self.layers) do layer:resetStates() end
end

-- A checkpoint holds host tensors only, so that any Torch can read it.
function LanguageModel:save(name)
   local adam = self.adam
   local checkpoint = {
      format = FORMAT, vocabulary = self.vocabulary, design = self.design, parameters = self.parameters:float(),
      adam = {t = adam.t, m = adam.m and adam.m:float(), v = adam.v and adam.v:float()},
   }
   local partial = name .. '.partial'
   local saved, problem = pcall(torch.save, partial, checkpoint)
   if saved then saved, problem = os.rename(partial, name) end
   if not saved then
      os.remove(partial)
      stop('cannot save %s: %s', name, problem)
   end
end

function LanguageModel.load(name)
   local loaded, checkpoint = pcall(torch.load, name)
   if not loaded then stop('cannot load %s: %s', name, checkpoint) end
   if type(checkpoint) ~= 'table' or checkpoint.format ~= FORMAT then stop('%s is no checkpoint of char_lm', name) end
   local self = LanguageModel.new(checkpoint.vocabulary, checkpoint.design)
   self.parameters:copy(checkpoint.parameters)
   self.adam = nn.utils.recursiveType(checkpoint.adam, 'torch.ClTensor')
   return self
end

local function draw(scores, temperature)
   local best, index = scores:max(1)
   if temperature == 0 then return index[1] end
   return torch.multinomial(scores:add(-best[1]):div(temperature):exp(), 1)[1]
end

-- Continues `prime`, a tensor of character numbers, or else a new line.
function LanguageModel:sample(prime, length, temperature)
   local input, written = torch.ClTensor(1, 1):fill(1), {}
   for number, character in ipairs(self.vocabulary) do
      if character == '\n' then input:fill(number) end
   end
   if prime then input = prime:cl():view(1, -1) end

   self.net:evaluate()
   self:forget()
   for i = 1, length do
      local scores = self.net:forward(input)
      local number = draw(scores[scores:size(1)]:double(), temperature)
      written[i] = self.vocabulary[number]
      input:resize(1, 1):fill(number)
   end
   return table.concat(written)
end

return LanguageModel
