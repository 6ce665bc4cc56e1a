-- Unmodified char-rnn and torch-rnn's model, from the checkouts that the options name.

local measure = require 'bench.measure'

local LARGE = '-rnn_size 512 -num_layers 3 -batch_size 256 -train_frac 0.4'
local SETTLED = 10

-- Runs train.lua for some tens of batches, and gives each batch's loss and seconds, and the peak device memory.
local function charRnn(options, flags, environment)
   local scratch = os.tmpname()
   local printed = measure.output(('cd %s && %s %s -l bench.peak train.lua -max_epochs 1 -train_frac 0.12 -val_frac 0.02 '
      .. '-checkpoint_dir %s.d %s 2>&1; rm -rf %s %s.d'):format(measure.quote(options.char_rnn), environment or '',
      options.th, scratch, flags, scratch, scratch))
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

local function benchCharRnn(options, add)
   local onDevice = ('-opencl 1 -gpuid %d '):format(cltorch.getDevice() - 1)
   local empty = os.tmpname()
   local uncached = ('CLTORCH_CACHE_DIR=%s.d/a CUDA_CACHE_PATH=%s.d/b POCL_CACHE_DIR=%s.d/c'):format(empty, empty, empty)
   local cold, small = charRnn(options, onDevice, uncached), charRnn(options, onDevice, uncached)
   os.execute(('rm -rf %s %s.d'):format(empty, empty))

   -- The standalone host has no CPU layers, so there the reference is the same run without fusion.
   local hasCpu = not torch._standalone
   local reference = hasCpu and charRnn(options, '-gpuid -1') or charRnn(options, onDevice, 'CLTORCH_FUSE=0')
   local floor = hasCpu and charRnn(options, '-gpuid -1 -rnn_size 2 -batch_size 2 -train_frac 0.005 -val_frac 0.001',
      'OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1')
   local floorPeer, cpuPeer = {'script floor', floor and floor.seconds}, {"Torch7's CPU", hasCpu and reference.seconds}
   checkLosses('char-rnn', small, reference)
   add{name = 'char-rnn, small', seconds = small.seconds, peak = small.peak, target = options.small and 1.3 or 1 / 1.35,
      peers = options.small and {cpuPeer, floorPeer} or {floorPeer, cpuPeer}}
   local target = not options.small and 1 or nil
   add{name = 'char-rnn, first batch, no kernel cached', seconds = cold.first, peers = {{'budget', 5}}, target = target}
   add{name = 'char-rnn, first batch, kernels cached', seconds = small.first, peers = {{'budget', 1}}, target = target}
   if options.small then return end

   local large = charRnn(options, onDevice .. LARGE)
   checkLosses('char-rnn, large', large, charRnn(options, onDevice .. LARGE .. ' -train_frac 0.15', 'CLTORCH_FUSE=0'))
   add{name = 'char-rnn, large', seconds = large.seconds, peak = large.peak, peers = {floorPeer}, target = 0.5}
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
   local prototype = nn.LanguageModel{
      idx_to_token = tokens, model_type = 'lstm', wordvec_size = 64, rnn_size = 128, num_layers = 2, dropout = 0, batchnorm = 0}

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
   local previous = math.huge
   for _ = 1, 3 do
      local loss = step()
      assert(loss < previous, "torch-rnn's loss does not fall")
      if cpuStep then measure.check('torch-rnn', loss, cpuStep(), 1e-4) end
      previous = loss
   end
   measure.resetPeak()
   add{name = "torch-rnn's model, one Adam step", seconds = measure.seconds(step, 1), peak = measure.peak(),
      peers = {{'budget', not options.small and 25e-3}, {"Torch7's CPU", cpuStep and measure.seconds(cpuStep, 1)}}, target = 1}
end

return function(options, add)
   for flag, bench in pairs{char_rnn = benchCharRnn, torch_rnn = benchTorchRnn} do
      if options[flag] == '' then io.stderr:write('  skipped, as -', flag, ' is not given\n') else bench(options, add) end
   end
end
