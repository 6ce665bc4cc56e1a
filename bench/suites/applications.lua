-- Unmodified char-rnn and torch-rnn's model, from the checkouts that the options name.

local charRnn = require 'bench.char_rnn'
local measure = require 'bench.measure'
local pytorch = require 'bench.peers.pytorch'

local LARGE = '-rnn_size 512 -num_layers 3 -batch_size 256 -train_frac 0.5'
local FLOOR = '-gpuid -1 -rnn_size 2 -batch_size 2 -train_frac 0.005 -val_frac 0.001'
local ONE_THREAD = 'OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1'
local PLAINLY = 'CLTORCH_FUSE=0 CLTORCH_REPLAY=0'
local BRIEF = '-train_frac 0.045 -val_frac 0.003'
local TURNS = 3

-- The speed of a machine drifts, so the variants take turns, and each gives the median of its runs' medians.
local function inTurns(options, variants)
   local runs = {}
   for _ = 1, TURNS do
      for name, variant in pairs(variants) do
         local run = charRnn.run(options, unpack(variant))
         runs[name] = runs[name] or run
         runs[name].medians = runs[name].medians or {}
         table.insert(runs[name].medians, run.seconds)
      end
   end
   for _, run in pairs(runs) do run.seconds = measure.median(run.medians) end
   return runs
end

local function benchFirstBatch(options, add, onDevice)
   local empty = os.tmpname()
   local uncached = ('CLTORCH_CACHE_DIR=@/a CUDA_CACHE_PATH=@/b POCL_CACHE_DIR=@/c'):gsub('@', empty .. '.d')
   for _, name in ipairs{'no kernel cached', 'kernels cached'} do
      add{name = 'char-rnn, first batch, ' .. name, seconds = charRnn.run(options, onDevice .. BRIEF, uncached).first}
   end
   os.execute(('rm -rf %s %s.d'):format(empty, empty))
end

local function benchCharRnn(options, add)
   local onDevice, onGpu = ('-opencl 1 -gpuid %d '):format(cltorch.getDevice() - 1), not options.small or nil
   benchFirstBatch(options, add, onDevice)

   -- The floor and the CPU's time are Torch7's. Without it, the losses are checked against a plain run on the device.
   local inTorch7 = not torch._standalone or nil
   local runs = inTurns(options, {
      small = {onDevice},
      standalone = inTorch7 and {onDevice, 'env -u TORCH7_PREFIX -u LUA_INIT'},
      large = onGpu and {onDevice .. LARGE},
      floor = inTorch7 and {FLOOR, ONE_THREAD},
   })
   local plainFlags = (inTorch7 and '-gpuid -1 ' or onDevice) .. BRIEF
   local reference = charRnn.run(options, plainFlags, PLAINLY .. ' ' .. ONE_THREAD)
   local floor = {'script floor', inTorch7 and runs.floor.seconds}
   local cpu = {"Torch7's CPU", inTorch7 and reference.seconds}
   local graphs = pytorch(options, 'graph', {{2, 128, 50, 50, 65}, {3, 512, 256, 50, 65}})

   local function addRun(name, run, peers, target)
      add{name = 'char-rnn, ' .. name, seconds = run.seconds, launches = run.launches, peak = run.peak, peers = peers,
         target = target}
   end
   local peers = onGpu and {floor, {'CUDA graph', graphs[1]}, cpu} or {cpu, floor}
   for _, row in ipairs{{'small', runs.small, 0.5}, inTorch7 and {'small, standalone host', runs.standalone, 0.4}} do
      charRnn.checkLosses('char-rnn', row[2], reference)
      addRun(row[1], row[2], peers, onGpu and 1 / row[3] or 4)
   end
   addRun('small, replay off', charRnn.run(options, onDevice, 'CLTORCH_REPLAY=0'), {peers[1]})
   for _, model in ipairs{'gru', 'rnn'} do
      local flags = onDevice .. '-model ' .. model
      charRnn.run(options, flags) -- A run with no kernel cached may end before its fused kernels are built.
      addRun('-model ' .. model, charRnn.run(options, flags))
   end
   if not onGpu then return end

   local largeReference = charRnn.run(options, onDevice .. LARGE .. ' -train_frac 0.22', PLAINLY)
   charRnn.checkLosses('char-rnn, large', runs.large, largeReference)
   addRun('large', runs.large, {{'CUDA graph', graphs[2]}, floor}, 1 / 0.8)
end

local function benchTorchRnn(options, add)
   package.path = options.torch_rnn .. '/?.lua;' .. package.path
   package.preload.cjson = package.preload.cjson or function() return {} end -- needed only to read data files
   require 'optim'
   require 'LanguageModel'
   local batch, steps, tokens = 50, 50, {}
   for i = 1, 65 do tokens[i] = string.char(31 + i) end
   local text = torch.ByteTensor(batch, steps + 1):random(#tokens)
   local inputs, targets = text:narrow(2, 1, steps):clone(), text:narrow(2, 2, steps):clone():view(-1)
   local prototype = nn.LanguageModel{idx_to_token = tokens, model_type = 'lstm', wordvec_size = 64, rnn_size = 128,
      num_layers = 2, dropout = 0, batchnorm = 0}

   local function trainer(tensorType)
      local model, criterion = prototype:clone():type(tensorType), nn.CrossEntropyCriterion():type(tensorType)
      local state, parameters, gradients = {learningRate = 2e-3}, model:getParameters()
      local function evaluate()
         gradients:zero()
         local x, y = inputs:type(tensorType), targets:type(tensorType)
         local scores = model:forward(x):view(batch * steps, -1)
         local loss = criterion:forward(scores, y)
         model:backward(x, criterion:backward(scores, y):view(batch, steps, -1))
         return loss, gradients:clamp(-5, 5)
      end
      return function() return select(2, optim.adam(evaluate, parameters, state))[1] end
   end

   local step, cpuStep = trainer 'torch.ClTensor', not torch._standalone and trainer 'torch.FloatTensor'
   local previous, cpuTimes = math.huge, {}
   for i = 1, 5 do
      local loss = step()
      assert(loss < previous, "torch-rnn's loss does not fall")
      local timer = torch.Timer()
      if cpuStep then measure.check('torch-rnn', loss, cpuStep(), 1e-4) end
      previous, cpuTimes[i] = loss, timer:time().real
   end
   measure.resetPeak()
   add{name = "torch-rnn's model, one Adam step", seconds = measure.seconds(step, 1), peak = measure.peak(), target = 1,
      peers = {{'budget', not options.small and 9e-3}, {"Torch7's CPU", cpuStep and measure.median(cpuTimes)}}}
end

return function(options, add)
   for _, application in ipairs{{'char_rnn', benchCharRnn}, {'torch_rnn', benchTorchRnn}} do
      local flag, bench = unpack(application)
      if options[flag] ~= '' then
         bench(options, add)
      else
         io.stderr:write('An application is skipped, as -', flag, ' is not given.\n')
      end
   end
end
