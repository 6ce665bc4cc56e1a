-- Cases for the kernels that Torch7 has no counterpart of. Their references are their host paths, and finite
-- differences.

local calls = require 'clnn.test.calls'

local cases = {}

-- On a GPU, a hidden size that is a multiple of four has a kernel for the whole sequence.
for _, name in ipairs{'ClRNN', 'ClGRU', 'ClLSTM'} do
   for _, hidden in ipairs{5, 8} do
      local sequence, state = {3, 4, 6}, {3, hidden}
      cases[#cases + 1] = {
         name = ('%s/%d units'):format(name, hidden),
         build = function() return nn[name](6, hidden):double() end,
         inputs = {sequence, name == 'ClLSTM' and {state, state, sequence} or {state, sequence}},
      }
   end
end

-- The settings end with the number of groups, which is two.
for _, layer in ipairs{
   {'SpatialGrouped', weight = {6, 2, 2, 3}, input = {2, 4, 6, 7}, settings = {3, 2, 2, 1, 1, 0, 1, 2, 2}},
   {'SpatialFullGrouped', weight = {4, 3, 2, 3}, input = {2, 4, 3, 4}, settings = {3, 2, 2, 1, 1, 0, 1, 0, 2}},
   {'VolumetricGrouped', weight = {6, 2, 2, 2, 3}, input = {2, 4, 3, 4, 5},
      settings = {2, 3, 2, 1, 2, 1, 0, 1, 0, 1, 1, 1, 2}},
   {'VolumetricFullGrouped', weight = {4, 3, 2, 2, 3}, input = {2, 4, 2, 3, 3},
      settings = {2, 3, 2, 1, 2, 1, 0, 1, 0, 0, 1, 0, 2}},
} do
   local name = layer[1] .. 'Convolution'
   local direct = calls.direct(name, calls.learnt '...', layer.settings, {layer.weight, {6}})
   cases[#cases + 1] = {name = name, input = layer.input, direct = direct}
end

return cases
