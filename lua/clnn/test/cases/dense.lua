local RUNNING = {'running_mean', 'running_var'}

local function evaluating(name, features)
   return function()
      local module = nn[name](features)
      for i = 1, features do module.running_mean[i], module.running_var[i] = i / 4 - 1, i / 2 end
      module:evaluate()
      return module
   end
end

-- Torch7 has no fused cells on the CPU, so their values come from the same cells made of stock modules.
local UNITS = 5

local function chain(...)
   local sequence = nn.Sequential()
   for _, module in ipairs{...} do sequence:add(module) end
   return sequence
end

local function joined(operation, ...)
   local branches = nn.ConcatTable()
   for _, module in ipairs{...} do branches:add(module) end
   return chain(branches, operation)
end

local function block(operand, gate)
   return chain(nn.SelectTable(operand), nn.Narrow(2, (gate - 1) * UNITS + 1, UNITS))
end

local function gate(number, squash)
   return joined(nn.CAddTable(), block(1, number), block(2, number)):add(squash)
end

local function stockLstm()
   local function cell()
      return joined(nn.CAddTable(), joined(nn.CMulTable(), gate(2, nn.Sigmoid()), nn.SelectTable(3)),
         joined(nn.CMulTable(), gate(1, nn.Sigmoid()), gate(3, nn.Tanh())))
   end
   return joined(nn.Identity(), joined(nn.CMulTable(), gate(4, nn.Sigmoid()), cell():add(nn.Tanh())), cell())
end

local function stockGru()
   local function candidate()
      local recalled = joined(nn.CMulTable(), gate(1, nn.Sigmoid()), block(2, 3))
      return joined(nn.CAddTable(), block(1, 3), recalled):add(nn.Tanh())
   end
   local change = joined(nn.CSubTable(), nn.SelectTable(3), candidate())
   return joined(nn.CAddTable(), candidate(), joined(nn.CMulTable(), gate(2, nn.Sigmoid()), change))
end

-- The biases are taken off the projections and passed apart.
local function split(projection, gates, slope)
   local bias = torch.DoubleTensor(gates * UNITS)
   for i = 1, gates * UNITS do bias[i] = slope * i end
   bias = bias:typeAs(projection)
   return projection:clone():add(-1, bias:view(1, -1):expandAs(projection)), bias
end

local function projections(input, gates)
   local first, firstBias = split(input[1], gates, 0.05)
   local second, secondBias = split(input[2], gates, -0.02)
   return first, second, firstBias, secondBias
end

return {
   {name = 'Linear', arguments = {7, 5}, inputs = {{7}, {1, 7}, {9, 7}}},
   {name = 'Linear/noBias', arguments = {7, 5, false}, inputs = {{7}, {9, 7}}},

   {name = 'BatchNormalization', arguments = {19}, inputs = {{4, 19}, {300, 19}}, state = RUNNING},
   {name = 'BatchNormalization/plain', arguments = {6, 1e-3, 0.3, false}, input = {9, 6}, state = RUNNING},
   {name = 'BatchNormalization/offset', arguments = {3}, input = {200, 3}, range = {60, 62}, tolerance = 1e-3,
      state = RUNNING, noDifferences = true, needsFloats = true},
   {name = 'BatchNormalization/evaluate', build = evaluating('BatchNormalization', 6), input = {4, 6}},
   {name = 'SpatialBatchNormalization', arguments = {3}, inputs = {{11, 3, 5, 7}, {70, 3, 2, 2}, {2, 3, 91, 91}},
      state = RUNNING},
   {name = 'SpatialBatchNormalization/evaluate', build = evaluating('SpatialBatchNormalization', 3),
      input = {2, 3, 4, 5}},
   {name = 'VolumetricBatchNormalization', arguments = {2}, input = {3, 2, 3, 4, 5}, state = RUNNING},

   {
      name = 'LSTMFused', build = stockLstm, input = {{3, 4 * UNITS}, {3, 4 * UNITS}, {3, UNITS}},
      direct = {
         forward = function(THNN, m, x)
            local input, hidden, inputBias, hiddenBias = projections(x, 4)
            m.gates, m.output = input, {m.buffer, m.buffer2}
            THNN.LSTMFused_updateOutput(input, hidden, inputBias, hiddenBias, x[3], unpack(m.output))
         end,
         backward = function(THNN, m, x, g)
            local ofGates, ofCell = g[1].new(), g[1].new()
            THNN.LSTMFused_updateGradInput(m.gates, ofGates, x[3], m.output[2], g[1], g[2], ofCell)
            m.gradInput = {ofGates, ofGates, ofCell}
         end,
      },
   },
   {
      name = 'GRUFused', build = stockGru, input = {{3, 3 * UNITS}, {3, 3 * UNITS}, {3, UNITS}},
      direct = {
         forward = function(THNN, m, x)
            local input, hidden, inputBias, hiddenBias = projections(x, 3)
            THNN.GRUFused_updateOutput(input, hidden, inputBias, hiddenBias, x[3], m.output, m.buffer)
         end,
         backward = function(THNN, m, _, g)
            m.gradInput = {g.new(), g.new(), g.new()}
            THNN.GRUFused_updateGradInput(m.gradInput[1], m.gradInput[2], g, m.gradInput[3], m.buffer)
         end,
      },
   },
}
