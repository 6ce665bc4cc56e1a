-- nn.ClRNN with a rectifier for its tanh, which clnn has no kernel for. It takes only the input {h0, x}.

local Rectified = {}
Rectified.__index = Rectified

local function halves(self, weight)
   return weight:narrow(1, 1, self.inputSize), weight:narrow(1, self.inputSize + 1, weight:size(2))
end

local function rows(sequence)
   return sequence:view(-1, sequence:size(3))
end

function Rectified:updateOutput(input)
   local state, x = unpack(input)
   local ofInput, ofState = halves(self, self.weight)
   local projection = rows(self.output:resize(x:size(1), x:size(2), state:size(2)))
   projection:addmm(self.bias:view(1, -1):expandAs(projection), rows(x), ofInput)
   for step = 1, x:size(2) do state = self.output:select(2, step):addmm(state, ofState):cmax(0) end
   return self.output
end

function Rectified:updateGradInput(input, gradOutput)
   local x, ofInput, ofState = input[2], halves(self, self.weight)
   local carried, slopes = x.new(input[1]:size()):zero(), torch.sign(self.output)
   self.gradSums:resizeAs(self.output)
   for step = x:size(2), 1, -1 do
      local gradient = self.gradSums:select(2, step):add(gradOutput:select(2, step), carried)
      carried:mm(gradient:cmul(slopes:select(2, step)), ofState:t())
   end
   return {carried, torch.mm(rows(self.gradSums), ofInput:t()):viewAs(x)}
end

function Rectified:accGradParameters(input)
   local state, x = unpack(input)
   local ofInput, ofState = halves(self, self.gradWeight)
   local before = torch.cat(state:view(state:size(1), 1, -1), self.output, 2):narrow(2, 1, x:size(2)):contiguous()
   ofInput:addmm(rows(x):t(), rows(self.gradSums))
   ofState:addmm(rows(before):t(), rows(self.gradSums))
   self.gradBias:add(rows(self.gradSums):sum(1))
end

function Rectified:type(typeName)
   local Tensor = torch.getmetatable(typeName)
   self.output, self.gradSums = Tensor.new(), Tensor.new()
   return self
end

return function(inputSize)
   return setmetatable({inputSize = inputSize}, Rectified)
end
