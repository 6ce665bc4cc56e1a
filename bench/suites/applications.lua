-- Unmodified char-rnn and torch-rnn's model, from the checkouts that the options name.

local measure = require 'bench.measure'

local LARGE = '-rnn_size 512 -num_layers 3 -batch_size 256 -train_frac 0.4'
local FLOOR = '-gpuid -1 -rnn_size 2 -batch_size 2 -train_frac 0.005 -val_frac 0.001'
local ONE_THREAD = 'OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1'
local BRIEF = '-train_frac 0.028 -val_frac 0.003'
local SETTLED, TURNS = 10, 3

-- Runs train.lua for some tens of batches, and gives each batch's loss and seconds, and the peak device memory.
local function charRnn(options, flags, environment)
   local scratch = os.tmpname()
   local command = 'cd %s && %s %s -l bench.peak train.lua -max_epochs 1 -train_frac 0.12 -val_frac 0.02 '
      .. '-checkpoint_dir %s.d %s 2>&1; rm -rf %s %s.d'
   local printed = measure.output(command:format(
      measure.quote(options.char_rnn), environment or '', options.th, scratch, flags, scratch, scratch))
   local run = {losses = {}, times = {}, peak = tonumber(printed:match '.*peak=(%d+)')}
   for loss, seconds in printed:gmatch 'train_loss = (%S+),[^\n]*time/batch = ([%d.]+)s' do
      table.insert(run.losses, tonumber(loss))
      table.insert(run.times, tonumber(seconds))
   end
   assert(#run.times > SETTLED and not printed:find 'Falling back', 'char-rnn did not run:\n' .. printed)
   run.first, run.seconds = run.times[1], measure.median{unpack(run.times, SETTLED)}
   return run
end

local function checkLosses(name, run, reference)
   local function early(losses) return torch.DoubleTensor{unpack(losses, 1, 5)} end
   measure.check(name, early(run.losses), early(reference.losses), 1e-4)
end

-- The speed of a host drifts, so the variants take turns, and each gives the median of its runs' medians.
local function inTurns(options, variants)
   local runs = {}
   for _ = 1, TURNS do
      for name, variant in pairs(variants) do
         local run = charRnn(options, unpack(variant))
         runs[name] = runs[name] or run
         runs[name].medians = runs[name].medians or {}
         table.insert(runs[name].medians, run.seconds)
      end
   end
   for _, run in pairs(runs) do run.seconds = measure.median(run.medians) end
   return runs
end

local function benchCharRnn(options, add)
   local onDevice, onGpu = ('-opencl 1 -gpuid %d '):format(cltorch.getDevice() - 1), not options.small or nil
   local empty = os.tmpname()
   local uncached = ('CLTORCH_CACHE_DIR=@/a CUDA_CACHE_PATH=@/b POCL_CACHE_DIR=@/c'):gsub('@', empty .. '.d')
   local cold, warm = charRnn(options, onDevice .. BRIEF, uncached), charRnn(options, onDevice .. BRIEF, uncached)
   os.execute(('rm -rf %s %s.d'):format(empty, empty))
   for _, case in ipairs{{'no kernel cached', cold, 5}, {'kernels cached', warm, 1}} do
      local name, run, budget = unpack(case)
      add{name = 'char-rnn, first batch, ' .. name, seconds = run.first, target = 1,
         peers = {{'budget', onGpu and budget}}}
   end

   -- The standalone host has no CPU layers, so it has no floor, and is checked against a run without fusion.
   local hasCpu = not torch._standalone or nil
   local runs = inTurns(options, {
      small = {onDevice},
      large = onGpu and {onDevice .. LARGE},
      floor = hasCpu and {FLOOR, ONE_THREAD},
   })
   local reference = charRnn(options, (hasCpu and '-gpuid -1 ' or onDevice) .. BRIEF, 'CLTORCH_FUSE=0')
   -- Torch7's threads can get in one another's way, so its better time counts.
   local cpuSeconds = hasCpu and math.min(reference.seconds, charRnn(options, '-gpuid -1', ONE_THREAD).seconds)
   checkLosses('char-rnn', runs.small, reference)
   local floor, cpu = {'script floor', hasCpu and runs.floor.seconds}, {"Torch7's CPU", cpuSeconds}
   add{name = 'char-rnn, small', seconds = runs.small.seconds, peak = runs.small.peak,
      peers = onGpu and {floor, cpu} or {cpu, floor}, target = onGpu and 1 / 1.35 or 1.3}
   if not onGpu then return end

   local unfused = charRnn(options, onDevice .. LARGE .. ' -train_frac 0.15', 'CLTORCH_FUSE=0')
   checkLosses('char-rnn, large', runs.large, unfused)
   add{name = 'char-rnn, large', seconds = runs.large.seconds, peak = runs.large.peak, peers = {floor}, target = 0.5}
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
      peers = {{'budget', not options.small and 25e-3}, {"Torch7's CPU", cpuStep and measure.median(cpuTimes)}}}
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
