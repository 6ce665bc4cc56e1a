-- cuDNN's vector of recurrent parameters. It has the matrices of each layer and direction, first those that meet the
-- input and then those that meet the state, and after all of them the two biases of each. A matrix has a row for each
-- unit of each gate.

local parameters = {}

--- Where each of cuDNN's gates is among those of clnn's layer. cuDNN has an LSTM's candidate before its output gate.
parameters.GATES = {CUDNN_RNN_RELU = {1}, CUDNN_RNN_TANH = {1}, CUDNN_GRU = {1, 2, 3}, CUDNN_LSTM = {1, 2, 4, 3}}

-- Calls `visit(block, kind, side, rows, columns)` for each piece, in order.
local function walk(rnn, visit)
   local hidden = rnn.hiddenSize
   local rows = #parameters.GATES[rnn.mode] * hidden
   for _, kind in ipairs{'weight', 'bias'} do
      for block = 1, rnn.numLayers * rnn.numDirections do
         local inputs = block <= rnn.numDirections and rnn.inputSize or rnn.numDirections * hidden
         for side, columns in ipairs{inputs, hidden} do
            visit(block, kind, side, rows, kind == 'weight' and columns or 1)
         end
      end
   end
end

function parameters.count(rnn)
   local count = 0
   walk(rnn, function(_, _, _, rows, columns) count = count + rows * columns end)
   return count
end

--- Views of the vector: `blocks[layer and direction].weight` and `.bias` are each {of the input, of the state}.
function parameters.split(rnn, vector)
   if vector:nElement() ~= parameters.count(rnn) then
      error(('%s: the weight does not suit its settings: call reset() after changing them'):format(torch.type(rnn)), 0)
   end
   local blocks, start, flat = {}, 1, vector:view(-1)
   walk(rnn, function(block, kind, side, rows, columns)
      blocks[block] = blocks[block] or {weight = {}, bias = {}}
      blocks[block][kind][side] = flat:narrow(1, start, rows * columns):view(rows, columns)
      start = start + rows * columns
   end)
   return blocks
end

--- For each layer and direction, a flat view for each gate: those of the input, and then those of the state.
function parameters.listGates(rnn, kind)
   local lists = {}
   for index, block in ipairs(parameters.split(rnn, rnn.weight)) do
      lists[index] = {}
      for _, matrix in ipairs(block[kind]) do
         for _, gate in ipairs(matrix:split(rnn.hiddenSize)) do table.insert(lists[index], gate:view(-1)) end
      end
   end
   return lists
end

return parameters
