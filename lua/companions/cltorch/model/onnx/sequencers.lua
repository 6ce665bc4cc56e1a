-- The rnn rock's modules that take a whole sequence: a tensor with time first, or a table of steps. Its stock cells
-- become ONNX's LSTM and GRU. Anything else is unrolled, which fixes the sequence's length.

require 'cltorch.model.onnx.steps'
require 'cltorch.model.onnx.vectors'
local objects = require 'cltorch.model.objects'
local recurrent = require 'cltorch.model.onnx.recurrent'
local rules = require 'cltorch.model.onnx.rules'
local structure = require 'cltorch.model.structure'

local composite = rules.composite

local function asSteps(g, sequence)
   return sequence.tensor and g:apply(nn.SplitTable(1), sequence) or sequence
end

local function asTensor(g, sequence)
   if sequence.tensor then return sequence end
   local rows = {}
   for i, step in ipairs(sequence) do rows[i] = g:unsqueeze(step, 1) end
   return g:sized(g:op('Concat', rows, {axis = 0}), {#sequence, unpack(sequence[1]:sizes())})
end

-- The parts of a stock cell that only route values.
local WIRING = {}
for name in ([[Sequential ConcatTable ParallelTable gModule Identity NarrowTable SelectTable FlattenTable SplitTable
   JoinTable Reshape CAddTable CMulTable SAdd]]):gmatch '%S+' do
   WIRING['nn.' .. name] = true
end

-- By class, the other modules inside one, in order. Dropout does nothing in evaluation.
local function partsOf(module)
   local parts = {['nn.Linear'] = {}, ['nn.LinearNoBias'] = {}, ['nn.CMul'] = {}, ['nn.Sigmoid'] = {}, ['nn.Tanh'] = {}}
   for _, entry in ipairs(structure.list(module)) do
      local className = objects.className(entry.module)
      if parts[className] then
         table.insert(parts[className], entry.module)
      elseif not (WIRING[className] or className == 'nn.Dropout' and entry.module.v2) then
         return nil
      end
   end
   return parts
end

local function joined(modules, field)
   local tensors = {}
   for i, module in ipairs(modules) do tensors[i] = module[field] or torch.zeros(module.weight:size(1)) end
   return torch.cat(tensors, 1)
end

local CELLS = {
   ['nn.FastLSTM'] = {operator = 'LSTM', gates = {1, 4, 3, 2}, sigmoids = 3, tanhs = 2},
   ['nn.LSTM'] = {operator = 'LSTM', gates = {2, 4, 1, 3}, sigmoids = 3, tanhs = 2},
   ['nn.GRU'] = {operator = 'GRU', gates = {2, 1, 3}, sigmoids = 2, tanhs = 1},
}

-- Gives the kind and the weights of a cell that is as its class built it, and otherwise nil.
local function stockCell(m)
   local kind = CELLS[objects.className(m)]
   local parts = kind and m.recurrentModule and partsOf(m.recurrentModule)
   if not parts or #parts['nn.Sigmoid'] ~= kind.sigmoids or #parts['nn.Tanh'] ~= kind.tanhs then return nil end
   local ofInput, ofState, peepholes = parts['nn.Linear'], parts['nn.LinearNoBias'], parts['nn.CMul']
   local hasPeepholes = m.cell2gate and kind == CELLS['nn.LSTM']
   if #ofInput == 0 or #ofInput ~= #ofState then return nil end
   if #peepholes ~= (hasPeepholes and 3 or 0) then return nil end
   return kind, {
      input = joined(ofInput, 'weight'), inputBias = joined(ofInput, 'bias'), state = joined(ofState, 'weight'),
      -- The cell has those of its forget, input and output gates.
      peepholes = #peepholes > 0 and joined({peepholes[2], peepholes[3], peepholes[1]}, 'weight') or nil,
   }
end

-- The number of dimensions in a step, if each is a tensor.
local function stepRank(sequence)
   if sequence.tensor then return sequence.rank - 1 end
   return sequence[1].tensor and sequence[1].rank
end

local function runCell(g, m, sequence)
   if g.kept[m] then rules.refuse 'it is used twice in one step' end
   recurrent.refuseFirstStates(m, 'userPrevOutput', 'userPrevCell')
   g.kept[m] = 'finished'
   local kind, weights = stockCell(m)
   local x = asTensor(g, sequence)
   if x.rank == 3 then return recurrent.run(g, kind, {weights}, x) end
   local y = recurrent.run(g, kind, {weights}, g:apply(nn.Unsqueeze(2), x))
   return g:sized(g:squeeze(y, 2), {y:size(1), y:size(3)})
end

-- Gives the outputs for all steps, as a tensor or as a table, whichever takes less work.
local function overSequence(g, m, sequence)
   local className, rank = objects.className(m), stepRank(sequence)
   if className == 'nn.Recursor' or className == 'nn.Sequential' then
      for _, module in ipairs(m.modules) do sequence = overSequence(g, module, sequence) end
      return sequence
   end
   if (rank == 1 or rank == 2) and stockCell(m) then return g:apply(m, sequence, runCell) end
   if sequence.tensor and rank == 1 and className:find '^nn%.LookupTable' then return g:apply(m, sequence) end
   local direct = sequence.tensor and rank == 2 and rules.overLastDimension(g, m, sequence)
   if direct then return direct end

   local outputs = {}
   for i, step in ipairs(asSteps(g, sequence)) do outputs[i] = g:apply(m, step) end
   return outputs
end

local function forget(g, m)
   for _, entry in ipairs(structure.list(m)) do g.kept[entry.module] = nil end
end

composite('Sequencer', function(g, m, x)
   forget(g, m)
   if x.tensor then
      recurrent.noteTimeMajor(g, x:size(1), x:sizes()[2])
   elseif #g.inputs == 1 and x[1].tensor then
      recurrent.noteTimeMajor(g, #x, x[1]:size(1))
   end
   return (x.tensor and asTensor or asSteps)(g, overSequence(g, m.modules[1], x))
end)

composite('Repeater', function(g, m, x)
   local steps = {}
   for i = 1, m.rho do steps[i] = x end
   forget(g, m)
   return asSteps(g, overSequence(g, m.modules[1], steps))
end)

composite('BiSequencer SeqBRNN', function(g, m, x) return g:apply(m.modules[1], x) end)

-- Each step sees those before it and those after it, and not itself.
composite('BiSequencerLM', function(g, m, x)
   local function zerosLike(value) return g:sized(g:op('Mul', {value, 0}), value:sizes()) end
   local forward, backward = g:apply(m._fwd, {unpack(x, 1, #x - 1)}), g:apply(m._bwd, {unpack(x, 2)})
   table.insert(forward, 1, g.map(forward[1], zerosLike))
   table.insert(backward, g.map(backward[1], zerosLike))
   return g:apply(m._merge, {forward, backward})
end)

composite('RecurrentAttention', function(g, m, x)
   local outputs, state = {}, rules.zeroState(g, x, 0, m.hiddenSize)
   if m.forwardActions then rules.refuse 'it passes on its actions' end
   forget(g, m)
   for step = 1, m.nStep do
      state = g:apply(m.rnn, {x, g:apply(m.action, state)})
      outputs[step] = state
   end
   return outputs
end)

composite('SeqReverseSequence', function(g, m, x)
   if g.isPortable then
      return g:sized(g:gather(x, m.dim, torch.range(x:size(m.dim) - 1, 0, -1):totable()), x:sizes())
   end
   local operands = {x, g:ints{-1}, g:ints{-g.TO_THE_END}, g:ints{m.dim - 1}, g:ints{-1}}
   return g:sized(g:op('Slice', operands), x:sizes())
end)

local function wholeSequence(kind)
   return function(g, m, input)
      recurrent.refuseFirstStates(m, 'userPrevOutput', 'userPrevCell')
      local x, states = recurrent.splitInput(input)
      local direction = recurrent.fromOneMatrix(m, m.inputsize or m.inputSize)
      direction.projection, direction.masksZeros = m.weightO, m.maskzero
      return recurrent.timeMajor(g, x, m.batchfirst, function(sequences)
         return recurrent.run(g, kind, {direction}, sequences, states)
      end)
   end
end

composite('SeqLSTM SeqLSTMP', wholeSequence{operator = 'LSTM', gates = {1, 3, 2, 4}})
composite('SeqGRU', wholeSequence{operator = 'GRU', gates = {2, 1, 3}})
