-- Compares cudnn's recurrent layers with cuDNN's equations in double precision, and with their finite differences.
local compare = require 'cltorch.test.compare'

local INPUTS, HIDDEN, LAYERS = 2, 3, 2

-- `a` and `r` are the parts of each gate that come from the input and from the state.
local function gate(a, r, index) return (a[index] + r[index]):sigmoid() end
local CELLS = {
   CUDNN_RNN_RELU = function(a, r, _, c) return (a[1] + r[1]):cmax(0), c end,
   CUDNN_RNN_TANH = function(a, r, _, c) return (a[1] + r[1]):tanh(), c end,
   CUDNN_GRU = function(a, r, h, c)
      local candidate = gate(a, r, 1):cmul(r[3]):add(a[3]):tanh()
      return candidate + gate(a, r, 2):cmul(h - candidate), c
   end,
   CUDNN_LSTM = function(a, r, _, c)
      c = gate(a, r, 2):cmul(c) + gate(a, r, 1):cmul((a[3] + r[3]):tanh())
      return gate(a, r, 4):cmul(torch.tanh(c)), c
   end,
}

-- Gives the padded output and the last states.
local function reference(rnn, lengths, weight, input, hidden, cell)
   local ways, gates = rnn.numDirections, #rnn:weights()[1] / 2
   local rows = gates * HIDDEN
   local nextAt = {weight = 1, bias = weight:size(1) - 2 * rows * LAYERS * ways + 1}
   local function take(kind, columns)
      nextAt[kind] = nextAt[kind] + rows * columns
      return weight:narrow(1, nextAt[kind] - rows * columns, rows * columns):view(rows, columns)
   end
   hidden, cell = hidden:clone(), cell:clone()
   for layer = 1, LAYERS do
      local output = torch.zeros(input:size(1), input:size(2), ways, HIDDEN)
      for way = 1, ways do
         local w, u = take('weight', input:size(3)), take('weight', HIDDEN)
         local wBias, uBias = take('bias', 1), take('bias', 1)
         for row, length in ipairs(lengths) do
            local h, c = hidden[(layer - 1) * ways + way][row], cell[(layer - 1) * ways + way][row]
            for count = 1, length do
               local step = way == 1 and count or length + 1 - count
               local a, r = (w * input[step][row]):add(wBias):view(gates, -1), (u * h):add(uBias):view(gates, -1)
               local newH, newC = CELLS[rnn.mode](a, r, h, c)
               output[step][row][way]:copy(h:copy(newH))
               c:copy(newC)
            end
         end
      end
      input = output:view(input:size(1), input:size(2), -1)
   end
   return {input, hidden, cell}
end

local function check(name, lengths, isBatchFirst)
   local rnn = cudnn[name](INPUTS, HIDDEN, LAYERS, isBatchFirst)
   local isPacked = lengths[1] ~= lengths[#lengths]
   local stateSizes = torch.LongStorage{LAYERS * rnn.numDirections, #lengths, HIDDEN}
   local function toLayer(padded)
      if isPacked then return rnn:packPaddedSequence(padded:cuda(), lengths) end
      return (isBatchFirst and padded:transpose(1, 2) or padded):cuda()
   end
   local function fromLayer(result, input)
      if isPacked then return (rnn:padPackedSequence{result, input[2]}) end
      return isBatchFirst and result:transpose(1, 2) or result
   end

   local values = {rnn.weight:double(), torch.randn(lengths[1], #lengths, INPUTS), torch.randn(stateSizes),
      torch.randn(stateSizes)}
   local input, expected = toLayer(values[2]), reference(rnn, lengths, unpack(values))
   rnn.hiddenInput, rnn.cellInput = values[3]:cuda(), values[4]:cuda()
   local slopes = {}
   for index, result in ipairs{fromLayer(rnn:forward(input), input), rnn.hiddenOutput, rnn.cellOutput} do
      compare(result, expected[index], 1e-5, name .. ' result ' .. index)
      slopes[index] = torch.randn(result:size())
   end

   rnn.gradHiddenOutput, rnn.gradCellOutput = slopes[2]:cuda(), slopes[3]:cuda()
   local gradInput = fromLayer(rnn:backward(input, toLayer(slopes[1])), input)
   for index, gradient in ipairs{rnn.gradWeight, gradInput, rnn.gradHiddenInput, rnn.gradCellInput} do
      local direction = torch.randn(gradient:size())
      local function loss(distance)
         local moved = {unpack(values)}
         moved[index] = values[index] + direction * distance
         local results = reference(rnn, lengths, unpack(moved))
         return results[1]:dot(slopes[1]) + results[2]:dot(slopes[2]) + results[3]:dot(slopes[3])
      end
      compare(gradient:double():dot(direction), (loss(1e-6) - loss(-1e-6)) / 2e-6, 1e-4, name .. ' gradient ' .. index)
   end
end

torch.manualSeed(1)
for index, name in ipairs{'RNNReLU', 'RNNTanh', 'LSTM', 'GRU', 'BLSTM', 'BGRU'} do
   check(name, {3, 3}, index % 2 == 0)
   check(name, {4, 2, 1})
end

local remembering, sequence = cudnn.LSTM(INPUTS, HIDDEN, LAYERS, false, 0, true), torch.randn(4, 2, INPUTS):cuda()
local whole = remembering:clone():forward(sequence)
remembering:forward(sequence:narrow(1, 1, 2))
compare(remembering:forward(sequence:narrow(1, 3, 2)), whole:narrow(1, 3, 2))
