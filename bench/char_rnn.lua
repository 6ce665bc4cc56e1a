-- Runs unmodified char-rnn, from the checkout that the options name.

local measure = require 'bench.measure'

local charRnn = {}

local SETTLED = 15

--- Runs train.lua for some tens of batches. Gives each batch's loss, and the times, launches and memory once settled.
function charRnn.run(options, flags, environment)
   local scratch = os.tmpname()
   local command = 'cd %s && %s %s -l bench.probe train.lua -max_epochs 1 -train_frac 0.15 -val_frac 0.02 '
      .. '-checkpoint_dir %s.d %s 2>&1; rm -rf %s %s.d'
   local printed = measure.output(command:format(
      measure.quote(options.char_rnn), environment or '', options.th, scratch, flags, scratch, scratch))
   local run, times, processorTimes = {losses = {}}, {}, {}
   for loss in printed:gmatch 'train_loss = (%S+),' do table.insert(run.losses, tonumber(loss)) end
   for seconds, processor, launches, peak in printed:gmatch 'seconds=(%S+) processor=(%S+) launches=(%d+) peak=(%d+)' do
      table.insert(times, tonumber(seconds))
      table.insert(processorTimes, tonumber(processor))
      run.launches, run.peak = tonumber(launches), tonumber(peak)
   end
   assert(#times > SETTLED and not printed:find 'Falling back', 'char-rnn did not run:\n' .. printed)
   run.first, run.seconds = times[1], measure.median{unpack(times, SETTLED)}
   run.processorSeconds = measure.median{unpack(processorTimes, SETTLED)}
   return run
end

function charRnn.checkLosses(name, run, reference)
   local function early(losses) return torch.DoubleTensor{unpack(losses, 1, SETTLED)} end
   measure.check(name, early(run.losses), early(reference.losses), 1e-4)
end

return charRnn
