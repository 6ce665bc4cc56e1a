-- The standalone host's own tensors with no OpenCL driver, beside Torch7's CPU if TORCH7_PREFIX is set.
-- Each run is a process of its own. Results are checked against Torch7's, or without it against doubles.

local cases = require 'bench.host.cases'
local charRnn = require 'bench.char_rnn'
local measure = require 'bench.measure'

local NO_DRIVER = 'env -u TORCH7_PREFIX -u LUA_INIT CLTORCH_OPENCL_LIBRARY=/no/driver'
local ONE_THREAD = 'OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 '
local CHAR_RNN = '-gpuid -1 -train_frac 0.06 -val_frac 0.003'
local hasTorch7 = not torch._standalone

local function runCase(options, number, environment, typeName)
   local file, worker = os.tmpname(), package.searchpath('bench.host.worker', package.path)
   local command = ('%s %s %s %d %s %s 2>&1'):format(
      environment, options.th, measure.quote(worker), number, typeName or 'torch.FloatTensor', file)
   local printed = measure.output(command)
   local isLoaded, result = pcall(torch.load, file)
   os.remove(file)
   assert(isLoaded, cases[number].name .. ' did not run:\n' .. printed)
   return result
end

-- `run` takes an environment. The row for all cores compares with Torch7 at its better number of threads.
local function addRows(options, add, case, run, check)
   local ours, theirs = run(ONE_THREAD .. NO_DRIVER), hasTorch7 and run(ONE_THREAD)
   check(ours, theirs)
   add{name = case.name .. ', one thread', seconds = ours.processorSeconds, target = case.target,
      peers = {{"Torch7's CPU", theirs and theirs.processorSeconds}}}
   if case.tiny or not options.wantsMode('all-cores', true) then return end

   ours = run(NO_DRIVER)
   check(ours, theirs)
   add{name = case.name .. ', all cores', seconds = ours.seconds, target = case.target,
      peers = {{"Torch7's CPU", theirs and math.min(theirs.seconds, run('').seconds)}}}
end

local function benchCase(options, add, number)
   local case, expected = cases[number], nil
   local function check(result, theirs)
      expected = expected or theirs or runCase(options, number, NO_DRIVER, 'torch.DoubleTensor')
      measure.check(case.name, result.output, expected.output, 1e-4)
      -- Rounding moves a few maxima and the edges of rectifiers, and with them whole terms of the gradient.
      if case.backward then measure.check(case.name .. "'s gradient", result.gradInput, expected.gradInput, 2e-2) end
   end
   addRows(options, add, case, function(environment) return runCase(options, number, environment) end, check)
end

local function benchCharRnn(options, add)
   local function run(environment) return charRnn.run(options, CHAR_RNN, environment) end
   local function check(result, theirs)
      assert(result.losses[#result.losses] < result.losses[1], "char-rnn's loss does not fall")
      if theirs then charRnn.checkLosses('char-rnn', result, theirs) end
   end
   addRows(options, add, {name = 'char-rnn -gpuid -1', target = 1.5}, run, check)
end

return function(options, add)
   for number, case in ipairs(cases) do
      if options.wantsCase(case.key) then benchCase(options, add, number) end
   end
   if not options.wantsCase 'char-rnn' then return end
   if options.char_rnn == '' then
      io.stderr:write 'char-rnn is skipped, as -char_rnn is not given.\n'
   else
      benchCharRnn(options, add)
   end
end
