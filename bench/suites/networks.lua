-- Whole networks and single layers, in each math mode and in halves, against PyTorch.

local measure = require 'bench.measure'
local models = require 'bench.models.large'
local pytorch = require 'bench.peers.pytorch'

-- The model, what it is called, the input's sizes, and for each mode the most time allowed, as a share of the peer's.
-- `smallSizes` are those for a CPU, without which it leaves the row out.
local CASES = {
   {'resnet50', 'ResNet-50', {64, 3, 224, 224}, {fp32 = 0.5, portable = 0.8, tf32 = 1.1, half = 1.1}, uploads = true},
   {'vgg19', 'VGG-19 for style transfer', {1, 3, 512, 512}, {fp32 = 0.55, portable = 0.7, tf32 = 1.2},
      backward = 'updateGradInput', smallSizes = {1, 3, 256, 256}},
   {'vgg19', 'the same, 10 x the batch', {10, 3, 512, 512}, {fp32 = false}, backward = 'updateGradInput'},
   {'styleTransform', 'a style transform network', {1, 3, 1024, 1024}, {fp32 = 0.45, portable = 0.5}, evaluates = true},
   {'dcgan', 'DCGAN', {64, 100, 1, 1}, {fp32 = false}},
   {'attention', 'attention', {256, 512, 64}, {fp32 = 0.9}, inputs = 3},
   {'wordModel', 'a word model', {2048}, {fp32 = 0.7}, classes = 50000},
   {'batchNorm', 'batch normalisation and ReLU', {64, 256, 56, 56}, {fp32 = 0.9}},
   {'maxPool', 'max pooling', {64, 64, 112, 112}, {fp32 = false}},
   {'depthwise', 'depthwise convolution', {64, 256, 56, 56}, {fp32 = 0.7}},
}

-- Each mode's peer, and the relative error allowed in the output. A deep network amplifies rounding.
local MODES = {
   {name = 'fp32', peer = 'fp32', tolerance = 1e-3}, {name = 'portable', peer = 'fp32', tolerance = 1e-3},
   {name = 'tf32', peer = 'tf32', tolerance = 0.15}, {name = 'half', peer = 'half', tolerance = 0.3},
}

local function newInput(case, sizes)
   if case.classes then return torch.FloatTensor(unpack(sizes)):random(case.classes):cl() end
   local inputs = {}
   for i = 1, case.inputs or 1 do inputs[i] = measure.random(unpack(sizes)) end
   return case.inputs and inputs or inputs[1]
end

-- A copy of the network in a type: its output, and the step to time.
local function prepare(case, prototype, input, typeName)
   local net = prototype:clone():type(typeName)
   if case.evaluates then net:evaluate() end
   input = case.classes and input or nn.utils.recursiveType(case.inputs and {unpack(input)} or input, typeName)
   local output = net:forward(input)
   if case.evaluates then return output, function() net:forward(input) end end
   local criterion = case.classes and nn.CrossEntropyCriterion():type(typeName)
   local gradient = not criterion and output:clone():fill(1e-3)
   return output, function()
      local scores = net:forward(input)
      if criterion then criterion:forward(scores, input) end
      net[case.backward or 'backward'](net, input, gradient or criterion:backward(scores, input))
   end, input
end

-- Doubles take the plain matrix product, whatever algorithm the others take.
local function expectedOutput(case, prototype, input)
   cltorch.setMathMode 'portable'
   return prepare(case, prototype, input, cltorch.hasDoubles() and 'torch.ClDoubleTensor' or 'torch.ClTensor'):cl()
end

local function torch7Seconds(case, prototype, input)
   local _, step = prepare(case, prototype, input, 'torch.FloatTensor')
   local threads = torch.getnumthreads()
   local onAll = measure.seconds(step, 1)
   torch.setnumthreads(1)
   local onOne = measure.seconds(step, 1)
   torch.setnumthreads(threads)
   return math.min(onAll, onOne)
end

local function runInMode(case, options, mode, prototype, input, expected)
   local name, isHalf = case[2] .. (mode.name == 'fp32' and '' or ', ' .. mode.name), mode.name == 'half'
   cltorch.setMathMode(isHalf and 'fp32' or mode.name)
   local output, step, placed = prepare(case, prototype, input, isHalf and 'torch.ClHalfTensor' or 'torch.ClTensor')
   measure.check(name, output:cl():dist(expected), 0, mode.tolerance, expected:norm())
   measure.resetPeak()
   local row = {name = name}
   row.seconds, row.launches = measure.seconds(step, 1)
   row.peak = measure.peak() - 4 * expected:nElement()
   if options.profile then measure.profile(step) end
   if not (case.uploads and mode.name == 'fp32') then return row end

   local batch = input:float()
   local seconds = measure.seconds(function() step(placed:copy(batch)) end, 1)
   local peers = {{'without', row.seconds}}
   return row, {name = name .. ', uploading each batch', seconds = seconds, peers = peers, target = 1 / 1.1}
end

local function run(case, options, peerSeconds, add)
   local prototype, input = models[case[1]](), newInput(case, options.small and case.smallSizes or case[3])
   local expected = expectedOutput(case, prototype, input)
   for _, mode in ipairs(options.small and {MODES[1]} or MODES) do
      local share = case[4][mode.name]
      if options.wantsMode(mode.name, share ~= nil) then
         local row, uploading = runInMode(case, options, mode, prototype, input, expected)
         row.peers, row.target = {{'PyTorch ' .. mode.peer, peerSeconds[mode.peer]}}, share and 1 / share
         if mode.name == 'fp32' then row.peers[2] = {'PyTorch tf32', peerSeconds.tf32} end
         if options.small then
            local cpuSeconds = not torch._standalone and torch7Seconds(case, prototype, input)
            row.peers, row.target = {{"Torch7's CPU", cpuSeconds}}, 3
         end
         add(row)
         if uploading then add(uploading) end
      end
   end
   cltorch.setMathMode 'fp32'
end

return function(options, add)
   local cases, requests, seconds = {}, {}, {}
   for _, case in ipairs(CASES) do
      if options.wantsCase(case[1]) and (case.smallSizes or not options.small) then cases[#cases + 1] = case end
   end
   for _, case in ipairs(cases) do
      for _, precision in ipairs{'fp32', 'tf32', case[4].half and 'half'} do
         table.insert(requests, {precision, case[1], unpack(case[3])})
         requests[#requests].case = case
      end
      seconds[case] = {}
   end
   for i, time in ipairs(options.small and {} or pytorch(options, 'networks', requests)) do
      seconds[requests[i].case][requests[i][1]] = time
   end
   for _, case in ipairs(cases) do run(case, options, seconds[case], add) end
end
