-- Checks against the host's doubles the kernels that only large tensors reach on a GPU. large_spec.lua runs it.

require 'clnn'
torch.manualSeed(1)

local function check(name, found, expected, tolerance)
   local difference = (found:double() - expected:double()):abs():max()
   assert(difference <= tolerance, ('%s is off by %g'):format(name, difference))
end

local function random(...) return torch.DoubleTensor(...):random(0, 128):add(-64):div(8) end

-- Maps that take four neighbours at a time: aligned or not, with a repeated operand, in each width of element.
for _, convert in ipairs{'cl', 'clHalf', 'clInt'} do
   for offset = 1, 2 do
      local x, row = random(4100, 69):mul(8), random(4100, 1):mul(8)
      local there = x[convert](x)
      there:narrow(2, offset, 64):add(row[convert](row):expand(4100, 64))
      x:narrow(2, offset, 64):add(row:expand(4100, 64))
      check('a map in ' .. convert, there, x, 0)
   end
end
check('range', torch.ClTensor():range(1, 2 ^ 18), torch.range(1, 2 ^ 18), 0)

-- Running sums of a work-group to each chunk. Eighths add up exactly.
for _, length in ipairs{512, 2049, 4097, 9000} do
   local x = random(3, length)
   check('cumsum of ' .. length, x:cl():cumsum(2), x:cumsum(2), 0)
   check('cumsum of longs', x:clLong():cumsum(2), x:long():cumsum(2), 0)
end

-- Selection: among equal values the first come first, and NaN is the largest.
for _, k in ipairs{1, 10, 16} do
   for _, descending in ipairs{false, true} do
      local x = random(3, 22021):cl()
      x[2][22021], x[2][130] = 0 / 0, 0 / 0
      local _, found = x:topk(k, 2, descending, true)
      local _, all = x:sort(2, descending)
      check('topk of ' .. k, found, all:narrow(2, 1, k), 0)
      check('its values', x[1]:topk(k, 1, descending, true), x[1]:double():topk(k, 1, descending, true), 0)
   end
end

-- Sorting by tiles, in lines that end inside a tile, at its end, and just after. Equal values keep their order.
for _, sizes in ipairs{{70, 1000}, {40, 1792}, {19, 3585}, {1, 70001}} do
   for _, convert in ipairs{'cl', 'clLong'} do
      for sign, descending in pairs{[1] = false, [-1] = true} do
         local x = random(unpack(sizes)):mul(8)
         local tieBreaks = torch.range(1, sizes[2]):div(sign * 2 ^ 20):repeatTensor(sizes[1], 1)
         local _, order = (x + tieBreaks):sort(2, descending)
         local values, positions = x[convert](x):sort(2, descending)
         check('the order of ' .. sizes[2], positions, order, 0)
         check('the sorted values', values, x:gather(2, order), 0)
      end
   end
end

-- A softmax whose highest value keeps rising, among classes that are ruled out. The longer rows are cut into parts.
for _, classes in ipairs{9000, 21001} do
   local scores = torch.range(1, classes):div(100):repeatTensor(2, 1)
   local expected = scores - classes / 100
   expected:add(-math.log(expected[1]:clone():exp():sum()))
   check('log softmax', nn.LogSoftMax():cl():forward(scores:cl()), expected, 1e-4)
   scores[2]:narrow(1, 1, classes - 4000):fill(-math.huge)
   expected = (scores - classes / 100):exp()
   check('softmax', nn.SoftMax():cl():forward(scores:cl()), expected:cdiv(expected:sum(2):expandAs(expected)), 1e-6)
end

-- Batch normalisation in parts of few and of many lines, whose first elements are unlike the rest.
for _, sizes in ipairs{{1, 2, 130, 130}, {3, 2, 40, 40}, {21, 3, 7, 7}} do
   local x = random(unpack(sizes)):add(1000)
   x:narrow(3, 1, 1):add(50)
   local channels, input = x:transpose(1, 2):contiguous():view(sizes[2], -1), x:cl()
   local mean, scale, running = torch.ClTensor(), torch.ClTensor(), torch.ClTensor(2, sizes[2]):fill(1)
   input.THNN.BatchNormalization_updateOutput(input, input.new(), nil, nil, running[1], running[2], mean, scale, true,
      0.1, 0)
   check('the mean', mean, channels:mean(2):view(-1), 1e-4)
   check('the deviation', scale:cinv(), channels:std(2, true):view(-1), 1e-4)
end

print 'all agree'
