-- The recurrent layers' equations on plain Lua numbers, which are doubles. Arguments are nested tables.
local function sigmoid(x)
   return 1 / (1 + math.exp(-x))
end

-- Each takes, for one unit, the input's and the state's share of every gate, and its h and c; and returns h and c.
local cells = {
   ClRNN = function(x, r) return math.tanh(x[1] + r[1]), 0 end,
   ClGRU = function(x, r, h)
      local reset, update = sigmoid(x[1] + r[1]), sigmoid(x[2] + r[2])
      return (1 - update) * math.tanh(x[3] + reset * r[3]) + update * h, 0
   end,
   ClLSTM = function(x, r, _, c)
      c = sigmoid(x[2] + r[2]) * c + sigmoid(x[1] + r[1]) * math.tanh(x[4] + r[4])
      return sigmoid(x[3] + r[3]) * math.tanh(c), c
   end,
}

local function step(cell, weight, bias, input, h, c)
   local nextH, nextC = {}, {}
   for unit = 1, #h do
      local ofInput, ofState = {}, {}
      for gate = 1, #bias / #h do
         local column = (gate - 1) * #h + unit
         ofInput[gate], ofState[gate] = bias[column], 0
         for i = 1, #input do ofInput[gate] = ofInput[gate] + input[i] * weight[i][column] end
         for i = 1, #h do ofState[gate] = ofState[gate] + h[i] * weight[#input + i][column] end
      end
      nextH[unit], nextC[unit] = cell(ofInput, ofState, h[unit], c[unit])
   end
   return nextH, nextC
end

-- `values` holds weight, bias, x, h0 and c0.
return function(class, values)
   local output = {}
   for row, sequence in ipairs(values.x) do
      local h, c = values.h0[row], values.c0[row]
      output[row] = {}
      for t, input in ipairs(sequence) do
         h, c = step(cells[class], values.weight, values.bias, input, h, c)
         output[row][t] = h
      end
   end
   return output
end
