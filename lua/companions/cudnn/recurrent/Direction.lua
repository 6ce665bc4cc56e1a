-- One layer of a cudnn.RNN, in one direction. Each run of steps with the same batch size goes through one of clnn's
-- layers, and those share a copy of the parameters in clnn's layout.
--
-- cuDNN's GRU has a bias inside the product with the reset gate, and nn.ClGRU has none. So a GRU gets extra units
-- that stay at 1, and the weights of the first of them are the biases of the state.

local GATES = require 'companions.cudnn.recurrent.parameters'.GATES
local elements = require 'clcore.elements'
local Rectified = require 'companions.cudnn.recurrent.Rectified'

local Direction = {}
Direction.__index = Direction

local LAYERS = {CUDNN_RNN_RELU = Rectified, CUDNN_RNN_TANH = nn.ClRNN, CUDNN_GRU = nn.ClGRU, CUDNN_LSTM = nn.ClLSTM}
local EXTRA_UNITS = 4 -- clnn's fastest kernels want a multiple of four
local SHUT = 100 -- the bias that makes an update gate keep its state

-- Calls `visit(ours, theirs)` for each pair of views that hold the same parameters, in the same shape.
local function eachPair(self, weight, bias, block, visit)
   local inputs, hidden = self.inputSize, self.hiddenSize
   for gate, place in ipairs(GATES[self.mode]) do
      local function ours(matrix, first, count)
         return matrix:narrow(1, first, count):narrow(2, (place - 1) * self.units + 1, hidden)
      end
      local function theirs(matrix) return matrix:narrow(1, (gate - 1) * hidden + 1, hidden):t() end
      local biasRow = ours(bias:view(1, -1), 1, 1)
      if block.weight[1] then visit(ours(weight, 1, inputs), theirs(block.weight[1])) end
      visit(ours(weight, inputs + 1, hidden), theirs(block.weight[2]))
      visit(biasRow, theirs(block.bias[1]))
      visit(self.units > hidden and ours(weight, inputs + hidden + 1, 1) or biasRow, theirs(block.bias[2]))
   end
end

-- A view of the diagonal of a matrix that is at least as tall as it is wide.
local function diagonal(matrix)
   local length, stride = torch.LongStorage{matrix:size(2)}, torch.LongStorage{matrix:stride(1) + matrix:stride(2)}
   return matrix.new(matrix:storage(), matrix:storageOffset(), length, stride)
end

local function loadParameters(self, block)
   self.weight:zero()
   self.bias:zero()
   if self.units > self.hiddenSize then
      self.bias:narrow(1, self.units + self.hiddenSize + 1, EXTRA_UNITS):fill(SHUT)
   end
   eachPair(self, self.weight, self.bias, block, self.weight.add)
   for gate = 1, block.weight[1] and 0 or #GATES[self.mode] do
      diagonal(self.weight:narrow(2, (gate - 1) * self.units + 1, self.hiddenSize)):fill(1)
   end
end

-- The runs, in the order in which this direction takes them.
local function findRuns(self, batches)
   local runs, start = {}, 1
   for step, batch in ipairs(batches) do
      if batch ~= batches[step - 1] then runs[#runs + 1] = {start = start, batch = batch, steps = 0} end
      runs[#runs].steps, start = runs[#runs].steps + 1, start + batch
   end
   if self.isReversed then table.sort(runs, function(first, second) return first.start > second.start end) end
   return runs
end

local function layerFor(self, index)
   local layer = self.layers[index] or LAYERS[self.mode](self.inputSize, self.units):type(self.weight:type())
   layer.weight, layer.bias, layer.gradWeight, layer.gradBias = self.weight, self.bias, self.gradWeight, self.gradBias
   self.layers[index] = layer
   return layer
end

-- A view of a run's rows as batch x steps x features.
local function sequences(run, rows)
   local first, stride = rows:storageOffset() + (run.start - 1) * rows:stride(1), rows:stride(1)
   local sizes, strides = {run.batch, run.steps, rows:size(2)}, {stride, run.batch * stride, rows:stride(2)}
   return rows.new(rows:storage(), first, torch.LongStorage(sizes), torch.LongStorage(strides))
end

-- Between the order of time and that of this direction.
local function ordered(self, sequence)
   if not self.isReversed then return sequence end
   local steps = elements.isOnDevice(sequence) and sequence.new() or torch.LongTensor()
   return sequence:index(2, steps:range(sequence:size(2), 1, -1))
end

-- A copy with `filler` in the extra units.
local function widened(self, values, filler)
   local sizes, last = values:size(), values:dim()
   sizes[last] = self.units
   local wide = values.new(sizes):fill(filler)
   wide:narrow(last, 1, self.hiddenSize):copy(values)
   return wide
end

local function narrowed(self, values)
   return values:narrow(values:dim(), 1, self.hiddenSize)
end

--- Fills `output`. `hidden` and `cell` come in with the first states, and are left with the last.
function Direction:forward(block, rows, batches, output, hidden, cell)
   loadParameters(self, block)
   self.runs = findRuns(self, batches)
   for index, run in ipairs(self.runs) do
      local h, c = hidden:narrow(1, 1, run.batch), cell:narrow(1, 1, run.batch)
      run.layer = layerFor(self, index)
      run.input = {widened(self, h, 1), ordered(self, sequences(run, rows)):contiguous()}
      if self.hasCell then table.insert(run.input, 1, c:clone()) end
      local states = narrowed(self, run.layer:updateOutput(run.input))
      sequences(run, output):copy(ordered(self, states))
      h:copy(states:select(2, run.steps))
      if self.hasCell then c:copy((run.layer:finalStates())) end
   end
end

--- Adds to `gradInput`. The other two come in with the gradients of the last states, and are left with the first's.
function Direction:backward(gradOutput, gradInput, gradHidden, gradCell)
   for index = #self.runs, 1, -1 do
      local run = self.runs[index]
      local h, c = gradHidden:narrow(1, 1, run.batch), gradCell:narrow(1, 1, run.batch)
      run.gradOutput = widened(self, ordered(self, sequences(run, gradOutput)), 0)
      narrowed(self, run.gradOutput:select(2, run.steps)):add(h)
      run.layer.gradCellOutput = self.hasCell and c:clone() or nil
      local gradients = run.layer:updateGradInput(run.input, run.gradOutput)
      sequences(run, gradInput):add(ordered(self, gradients[#gradients]))
      h:copy(narrowed(self, gradients[#gradients - 1]))
      if self.hasCell then c:copy(gradients[1]) end
   end
end

function Direction:accumulate(gradBlock, scale)
   self.gradWeight:zero()
   self.gradBias:zero()
   for _, run in ipairs(self.runs) do run.layer:accGradParameters(run.input, run.gradOutput) end
   eachPair(self, self.gradWeight, self.gradBias, gradBlock, function(ours, theirs) theirs:add(scale, ours) end)
end

-- `Tensor` makes tensors of the type that it computes in.
return function(mode, inputSize, hiddenSize, isReversed, Tensor)
   local units = hiddenSize + (mode == 'CUDNN_GRU' and EXTRA_UNITS or 0)
   local width = #GATES[mode] * units
   return setmetatable({
      mode = mode, inputSize = inputSize, hiddenSize = hiddenSize, units = units, isReversed = isReversed,
      hasCell = mode == 'CUDNN_LSTM', layers = {},
      weight = Tensor(inputSize + units, width), bias = Tensor(width),
      gradWeight = Tensor(inputSize + units, width), gradBias = Tensor(width),
   }, Direction)
end
