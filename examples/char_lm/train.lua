-- The training loop: truncated back-propagation through time, with validation, checkpoints and a progress bar.
local mpi = require 'cltorch.mpi'
local stop = require 'char_lm.stop'

-- Cuts a stretch of text into rows that are read side by side, so that each batch continues the one before.
-- This rank's rows stay on the device, and `weight` is their share of a batch.
local function batchesOf(characters, options)
   local length = options.seq_length
   local rows = math.min(options.batch_size, math.floor((characters:size(1) - 1) / length))
   local count = math.floor((characters:size(1) - 1) / (rows * length))
   local first, own = mpi.share(rows)
   local batches = {count = count, rows = rows, weight = own / rows}
   if own == 0 then return batches end
   local onDevice = characters:narrow(1, (first - 1) * count * length + 1, own * count * length + 1):cl()
   local function shifted(by)
      return onDevice:narrow(1, 1 + by, own * count * length):view(own, count, length):transpose(1, 2):contiguous()
   end
   batches.inputs, batches.targets = shifted(0), shifted(1):view(count, -1)
   return batches
end

local function split(characters, options)
   local total, least = characters:size(1), options.seq_length + 1
   local needed = options.validation > 0 and 2 * least or least
   if total < needed then
      stop('%s is too short: it has %d characters, and -seq_length %d needs %d', options.text, total,
         options.seq_length, needed)
   end
   if options.validation == 0 then return batchesOf(characters, options) end
   local held = math.min(math.max(math.floor(total * options.validation), least), total - least)
   return batchesOf(characters:narrow(1, 1, total - held), options),
      batchesOf(characters:narrow(1, total - held + 1, held), options)
end

local function sumOverRanks(number)
   return mpi.allreduce(torch.DoubleTensor{number})[1]
end

local function validate(model, criterion, batches)
   local total = 0
   model.net:evaluate()
   model:forget()
   for i = 1, batches.inputs and batches.count or 0 do
      total = total + criterion:forward(model.net:forward(batches.inputs[i]), batches.targets[i])
   end
   model.net:training()
   model:forget()
   return sumOverRanks(batches.weight * total) / batches.count
end

-- Takes one step of Adam and returns the loss before it.
local function step(model, net, criterion, batches, settings)
   local index = (model.adam.t or 0) % batches.count + 1
   if index == 1 then model:forget() end
   local input, target = batches.inputs[index], batches.targets[index]
   local _, losses = optim.adam(function()
      model.gradients:zero()
      local scores = net:forward(input)
      local loss = criterion:forward(scores, target)
      -- The mean over the ranks is the batch's gradient only if a rank with more rows counts for more.
      net:backward(input, criterion:backward(scores, target), batches.weight * mpi.size())
      return sumOverRanks(batches.weight * loss), model.gradients:clamp(-settings.clip, settings.clip)
   end, model.parameters, settings, model.adam)
   if losses[1] ~= losses[1] or losses[1] == math.huge then stop('\nthe loss blew up: lower -learning_rate') end
   return losses[1]
end

local function bar(progress)
   local filled = math.floor(20 * progress)
   return ('\r[%s%s] %3d%%'):format(('='):rep(filled), (' '):rep(20 - filled), math.floor(100 * progress))
end

local function say(...)
   if mpi.rank() == 0 then io.write(...) end
end

local function begin(model, characters, training, options)
   print(('Text: %d characters, %d distinct, in %d batches of %d x %d'):format(characters:size(1), #model.vocabulary,
      training.count, training.rows, options.seq_length))
   print(('Model: %d x %d %s, %d parameters'):format(model.design.layers, model.design.hidden,
      model.design.cell:upper(), model.parameters:nElement()))
   if mpi.size() > 1 then print(('Ranks: %d'):format(mpi.size())) end
   -- Better to learn now than after the training that the checkpoint cannot be written.
   local probe, problem = io.open(options.checkpoint .. '.partial', 'wb')
   if not probe then stop('cannot save %s: %s', options.checkpoint, problem) end
   probe:close()
   os.remove(options.checkpoint .. '.partial')
end

return function(model, characters, options)
   local training, validation = split(characters, options)
   if training.rows < mpi.size() then
      stop('%d ranks cannot share batches of %d sequences: use fewer ranks, or a larger -batch_size or text',
         mpi.size(), training.rows)
   end
   if mpi.rank() == 0 then begin(model, characters, training, options) end
   local net = nn.DistributedDataParallel(model.net)
   local criterion, settings = nn.CrossEntropyCriterion():cl(), {clip = options.grad_clip}
   local steps = math.ceil(options.epochs * training.count)

   local timer, taken, progress, reported, drawn = torch.Timer(), 0, 0, 0, -math.huge
   local lossSum, lossCount = 0, 0
   while progress < 1 do
      settings.learningRate = options.learning_rate * math.min(1, 1.9 - 1.8 * progress)
      local loss = step(model, net, criterion, training, settings)
      lossSum, lossCount, taken = lossSum + loss, lossCount + 1, taken + 1
      -- The first step waits for the kernels to be built, which is not training time.
      if taken == 1 then timer:reset() end
      -- All ranks go by one clock, so that they use the same learning rate and stop at the same step.
      local seconds = mpi.broadcast(torch.DoubleTensor{timer:time().real})[1]
      progress = math.min(1, math.max(taken / steps, options.time_limit > 0 and seconds / options.time_limit or 0))

      local due = taken == 1 or math.floor(progress * options.reports) > reported
      if due or seconds - drawn > 0.5 then
         say(bar(progress), ('  step %-6d loss %.3f'):format(model.adam.t, lossSum / lossCount))
         drawn = seconds
      end
      if due then
         if validation then say(('  validation %.3f'):format(validate(model, criterion, validation))) end
         say('\n')
         if mpi.rank() == 0 and (taken > 1 or progress == 1) then model:save(options.checkpoint) end
         reported, lossSum, lossCount = math.floor(progress * options.reports), 0, 0
      end
      io.flush()
   end
end
