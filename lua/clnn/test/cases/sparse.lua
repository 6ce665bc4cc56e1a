local values = require 'clnn.test.values'

local cases = {}

local function add(case)
   case.noGradInput = true
   cases[#cases + 1] = case
end

local function indices(sizes, limit)
   return function(draw) return values.indices(draw, sizes, limit) end
end

add{name = 'LookupTable', arguments = {7, 5}, inputs = {indices({12}, 7), indices({30, 40}, 7)}}
add{name = 'LookupTable/host', arguments = {300, 9}, input = indices({3, 8}, 300), hostIndices = true}
add{name = 'LookupTable/padding', arguments = {4, 5, 2}, input = indices({3, 8}, 4), noDifferences = true}
add{name = 'LookupTable/frequency', build = function() return nn.LookupTable(7, 5):scaleGradByFreq() end,
   input = indices({20}, 7), noDifferences = true}
for _, power in ipairs{1.5, 2} do
   add{name = 'LookupTable/norm' .. power, arguments = {12, 5, 0, 1.3, power}, input = indices({2, 6}, 12),
      state = {'weight'}, noDifferences = true}
end

-- Torch7 has no bags on the CPU, so their values come from stock modules.
local STARTS = {1, 4, 5, 10}
for mode, reduction in pairs{[0] = 'Sum', 'Mean'} do
   add{
      name = 'LookupTableBag/' .. reduction, input = indices({9}, 6),
      build = function()
         local bags = nn.ConcatTable()
         for i = 1, 3 do
            local bag = nn.Sequential():add(nn.Narrow(1, STARTS[i], STARTS[i + 1] - STARTS[i]))
            bags:add(bag:add(nn[reduction](1)):add(nn.Reshape(1, 4, false)))
         end
         return nn.Sequential():add(nn.LookupTable(6, 4)):add(bags):add(nn.JoinTable(1))
      end,
      direct = {
         parameters = {{6, 4}},
         forward = function(THNN, m, x)
            local offsets = m.indices.new{unpack(STARTS, 1, 3)}
            THNN.LookupTableBag_updateOutput(x, offsets, m.weight, m.output, m.indices, mode)
         end,
         accumulate = function(THNN, m, x, g, scale)
            THNN.LookupTableBag_accGradParameters(x, g, m.gradWeight, m.indices, nil, nil, nil, false, mode, nil, scale)
         end,
      },
   }
end

local PAIRS = {{{2, 0.5}, {7, -1.5}, {9, 1}}, {{7, 2}, {1, 0.25}, {4, -1}}}
local COORDINATES = {{1, 2, 0.5}, {1, 7, -1.5}, {1, 9, 1}, {2, 7, 2}, {2, 1, 0.25}, {2, 4, -1}}

local function stepped(module)
   module:updateParameters(0.5)
   module:zeroGradParameters()
   return {module.weight, module.bias, module.gradWeight, module.gradBias}
end

for format, names in pairs{
   list = {'updateOutput', 'accGradParameters', 'updateParameters', 'zeroGradParameters'},
   padded = {'legacyUpdateOutput', 'legacyAccGradParameters', 'legacyUpdateParameters', 'legacyZeroGradParameters'},
} do
   local function call(THNN, number, ...) THNN['SparseLinear_' .. names[number]](...) end
   local function entries(m) return m.weight.new(format == 'list' and COORDINATES or PAIRS) end
   local function input()
      local batch = torch.DoubleTensor(PAIRS)
      return format == 'list' and {batch[1], batch[2]} or batch
   end
   local direct = {
      parameters = {{4, 9}, {4}},
      forward = function(THNN, m) call(THNN, 1, entries(m), m.output:resize(2, 4), m.weight, m.bias) end,
      accumulate = function(THNN, m, _, g, scale)
         call(THNN, 2, entries(m), g, m.gradWeight, m.gradBias, m.weight, m.bias, 0, scale)
      end,
      methods = {
         updateParameters = function(THNN, m, rate)
            call(THNN, 3, m.weight, m.bias, m.gradWeight, m.gradBias, entries(m), rate)
         end,
         zeroGradParameters = function(THNN, m) call(THNN, 4, m.gradWeight, m.gradBias, entries(m)) end,
      },
   }
   add{name = 'SparseLinear/' .. format, arguments = {9, 4}, input = input, direct = direct, contiguous = true}
   add{name = 'SparseLinear/step-' .. format, arguments = {9, 4}, input = input, direct = direct, contiguous = true,
      finish = stepped, noDifferences = true}
end

-- The 2016 fork of nn passes one sample, and asks for a gradInput. With every feature listed, the layer is nn.Linear.
local function allFeatures(input)
   return torch.cat(input.new():range(1, 9), input, 2)
end

cases[#cases + 1] = {
   name = 'SparseLinear/single', build = function() return nn.Linear(9, 4) end, input = {9},
   direct = {
      parameters = {{4, 9}, {4}},
      forward = function(THNN, m, x) THNN.SparseLinear_updateOutput(allFeatures(x), m.output, m.weight, m.bias) end,
      backward = function(THNN, m, x, g)
         THNN.SparseLinear_updateGradInput(allFeatures(x), g, m.buffer, m.weight)
         m.gradInput = m.buffer:select(2, 2)
      end,
      accumulate = function(THNN, m, x, g, scale)
         THNN.SparseLinear_accGradParameters(allFeatures(x), g, m.gradWeight, m.gradBias, m.weight, m.bias, 0, scale)
      end,
   },
}

local function keyed(draw)
   return {values.indices(draw, {9}, 5), draw({9}, -2, 2), torch.LongTensor{4, 2, 3}}
end

-- Its own gradWeight has a row for each entry, which no finite difference can confirm. But a step down the gradient
-- at a negative rate, taken on gradWeight, gives the usual kind.
local function withDenseGradient(outputs)
   local module = nn.IndexLinear(5, outputs)
   module.gradWeight, module.parameters = module.weight:clone(), nn.Module.parameters
   function module:accGradParameters(input, gradOutput, scale)
      local weight, bias = self.weight, self.bias
      self.weight, self.bias = self.gradWeight, self.gradBias
      self:accUpdateGradParameters(input, gradOutput, -scale)
      self.weight, self.bias = weight, bias
   end
   return module
end

local function indexForward(THNN, m, x)
   THNN.IndexLinear_updateOutput(x[1], -1, x[2], x[3], x[3]:cumsum(), m.output, m.weight, m.bias, m.buffer, 1)
end

for _, outputs in ipairs{1, 3} do
   add{
      name = 'IndexLinear/' .. outputs, build = function() return withDenseGradient(outputs) end, input = keyed,
      direct = {
         parameters = {{5, outputs}, {outputs}}, forward = indexForward,
         accumulate = function(THNN, m, x, g, scale)
            THNN.IndexLinear_accUpdateGradParameters(x[1], -1, x[2], x[3], x[3]:cumsum(), g, m.gradWeight, m.gradBias,
               0, -scale)
         end,
      },
   }
end

add{
   name = 'IndexLinear/normalised', input = keyed, hostIndices = true, noDifferences = true,
   build = function()
      local module = nn.IndexLinear(5, 3, nil, nil, nil, nil, true)
      module.weightDecay, module.train = 0.125, true
      module.gradWeight, module.parameters = module.weight:clone(), nn.Module.parameters
      return module
   end,
   finish = function(module)
      module:updateParameters(0.5)
      return {module.weight, module.bias}
   end,
   direct = {
      parameters = {{5, 7}, {3}}, forward = indexForward,
      accumulate = function(THNN, m, x, g, scale)
         m.keys = x[1]
         THNN.IndexLinear_accGradParameters(x[1], -1, m.buffer, x[3], x[3]:cumsum(), g, m.buffer2, m.gradBias, m.weight,
            m.bias, nil, 0.125, scale)
      end,
      methods = {
         updateParameters = function(THNN, m, rate)
            THNN.IndexLinear_updateParameters(m.buffer2, m.gradBias, m.weight, m.bias, m.keys, nil, -1, 0.125, rate)
         end,
      },
   },
}

table.sort(cases, function(a, b) return a.name < b.name end)
return cases
