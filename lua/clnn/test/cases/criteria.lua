local indices = require('clnn.test.values').indices

local function classes(sizes, limit)
   return function(draw) return indices(draw, sizes, limit) end
end

local function signs(draw)
   return indices(draw, {12}, 2):double():mul(2):add(-3)
end

local function weights(count)
   local tensor = torch.DoubleTensor(count)
   for i = 1, count do tensor[i] = 0.25 + i % 4 / 2 end
   return tensor
end

local function summed(name, ...)
   local arguments = {...}
   return function()
      local criterion = nn[name](unpack(arguments))
      criterion.sizeAverage = false
      return criterion
   end
end

local function weighted(name, count, ...)
   local rest = {...}
   return function() return nn[name](weights(count), unpack(rest)) end
end

local multiLabel = {
   criterion = true,
   forward = function(THNN, c, x, t) THNN.MultiLabelMarginCriterion_updateOutput(x, t, c.loss, c.buffer, true) end,
   backward = function(THNN, c, x, t)
      THNN.MultiLabelMarginCriterion_updateGradInput(x, t, c.gradInput, c.buffer, true)
   end,
}

local function labels(rows)
   return function() return torch.DoubleTensor(rows) end
end

local cases = {
   {name = 'BCECriterion/weights', build = weighted('BCECriterion', 4), input = {3, 4}, target = {3, 4},
      range = {0.1, 0.9}},
   {
      name = 'L1Cost', inputs = {{12}, {3, 4}},
      direct = {
         criterion = true,
         forward = function(THNN, c, x) THNN.L1Cost_updateOutput(x, c.loss) end,
         backward = function(THNN, c, x) THNN.L1Cost_updateGradInput(x, nil, c.gradInput) end,
      },
   },

   {name = 'ClassNLLCriterion', input = {50, 65}, target = classes({50}, 65)},
   {name = 'ClassNLLCriterion/single', build = weighted('ClassNLLCriterion', 5), input = {5}, target = 3},
   {name = 'ClassNLLCriterion/host', input = {6, 5}, target = classes({6}, 5), hostIndices = true},
   {name = 'ClassNLLCriterion/ignored', build = weighted('ClassNLLCriterion', 3, true, 2), input = {9, 3},
      target = classes({9}, 3)},
   {name = 'ClassNLLCriterion/sum', build = weighted('ClassNLLCriterion', 3, false), input = {9, 3},
      target = classes({9}, 3)},
   {name = 'ClassNLLCriterion/many', input = {9000, 2}, target = classes({9000}, 2), range = {-2, 0}},
   {name = 'CrossEntropyCriterion', input = {6, 5}, target = classes({6}, 5)},
   {name = 'SpatialClassNLLCriterion', build = weighted('SpatialClassNLLCriterion', 3), input = {2, 3, 4, 5},
      target = classes({2, 4, 5}, 3)},

   {name = 'MultiMarginCriterion', input = {6, 21}, target = labels{21, 1, 8, 9, 8, 17}},
   {name = 'MultiMarginCriterion/single', input = {5}, target = 2},
   {name = 'MultiMarginCriterion/squared', build = summed('MultiMarginCriterion', 2, weights(5), 0.5), input = {6, 5},
      target = labels{5, 1, 2, 2, 4, 3}},
   {name = 'MultiLabelMarginCriterion', input = {4, 4}, direct = multiLabel,
      target = labels{{2, 4, 0, 1}, {0, 3, 0, 0}, {1, 1, 3, 0}, {4, 3, 2, 1}}},
   {name = 'MultiLabelMarginCriterion/single', input = {5}, target = labels{5, 2, 0, 0, 0}, direct = multiLabel},
}

for _, criterion in ipairs{
   {'MSECriterion'}, {'AbsCriterion'}, {'SmoothL1Criterion'}, {'DistKLDivCriterion'},
   {'BCECriterion', range = {0.1, 0.9}}, {'MarginCriterion', target = signs}, {'SoftMarginCriterion', target = signs},
} do
   local name, target, range = criterion[1], criterion.target, criterion.range
   cases[#cases + 1] = {name = name, input = {3, 4}, target = target or {3, 4}, range = range}
   cases[#cases + 1] =
      {name = name .. '/sum', build = summed(name), input = {12}, target = target or {12}, range = range}
end

return cases
