local SHAPES = {{19}, {3, 4, 5}}

local cases = {
   {name = 'Sqrt', inputs = SHAPES, range = {0.2, 3}},
   {name = 'PReLU/shared', inputs = SHAPES},
   {name = 'PReLU/planes', arguments = {4}, inputs = {{4}, {3, 4}, {4, 4, 3}, {2, 4, 3, 5}}},
   {name = 'GatedLinearUnit', inputs = {{10}, {3, 4, 6}}},
   {name = 'GatedLinearUnit/middle', arguments = {2}, input = {3, 4, 5}},
   {
      name = 'RReLU', input = {5, 7},
      build = function()
         local module = nn.RReLU(0.1, 0.4)
         module:evaluate()
         return module
      end,
      direct = {
         forward = function(THNN, m, x) THNN.RReLU_updateOutput(x, m.output, m.buffer, 0.1, 0.4, false, false) end,
         backward = function(THNN, m, x, g)
            THNN.RReLU_updateGradInput(x, g, m.gradInput, m.buffer, 0.1, 0.4, false, false)
         end,
      },
   },
}

for _, layer in ipairs{
   {'Abs'}, {'Square'}, {'Tanh'}, {'Sigmoid'}, {'LogSigmoid'}, {'ReLU'}, {'ReLU6'}, {'ReLU/inplace', true},
   {'Threshold', 0.3, -0.7}, {'Threshold/inplace', 0.3, -0.7, true},
   {'LeakyReLU', 0.2}, {'LeakyReLU/inplace', 0.2, true},
   {'ELU', 0.6}, {'ELU/inplace', 0.6, true}, {'HardTanh', -0.4, 1.2}, {'HardTanh/inplace', -0.4, 1.2, true},
   {'HardShrink', 0.6}, {'SoftShrink', 0.6}, {'SoftPlus', 1.5}, {'SoftPlus/steep', 15},
} do
   cases[#cases + 1] = {name = layer[1], arguments = {unpack(layer, 2)}, inputs = SHAPES}
end

for _, name in ipairs{'SoftMax', 'LogSoftMax'} do
   cases[#cases + 1] = {name = name, inputs = {{7}, {50, 65}, {2, 1500}, {5, 3, 4}, {2, 11, 3, 4}}}
   cases[#cases + 1] = {name = name .. '/large', input = {4, 9}, range = {200, 204}, noDifferences = true}
end

return cases
