local support = require 'spec.mpi.support'

support.withEachMpi(describe, pending, 'an example', function(launcher)
   local folder
   before_each(function() folder = support.newFolder() end)
   after_each(function() paths.rmall(folder, 'yes') end)

   -- The words for th, with rank 1 to be killed once the checkpoint is there.
   local function killed(checkpoint, words)
      return {'spec/mpi/jobs/killed.lua', checkpoint, unpack(words)}
   end

   local function charLm(checkpoint, ...)
      return {'examples/char_lm.lua', '-text', 'LICENSE', '-checkpoint', checkpoint, '-layers', '1', '-hidden', '16',
         '-embedding', '8', '-batch_size', '7', '-seq_length', '10', '-length', '5', '-reports', '1', ...}
   end

   local function convnet(checkpoint, ...)
      return {'examples/convnet.lua', '-images', '60', '-batch_size', '15', '-epochs', '3', '-checkpoint', checkpoint,
         ...}
   end

   it('char_lm follows one process, with uneven shares, and reports once', function()
      local alone = support.alone(charLm(folder .. '/1.t7', '-epochs', '1'))
      local output = launcher.run(3, charLm(folder .. '/3.t7', '-epochs', '1'))
      local difference = torch.load(folder .. '/1.t7').parameters - torch.load(folder .. '/3.t7').parameters
      assert.near(0, difference:abs():max(), 1e-5)
      assert.near(tonumber(alone:match '.*validation (%S+)'), tonumber(output:match '.*validation (%S+)'), 0.002)
      for _, once in ipairs{'Device:', 'Ranks: 3', '100%%', 'Saved'} do
         assert.equal(1, support.occurrences(output, once), output)
      end
   end)

   it('char_lm resumes after a killed rank, on more ranks', function()
      local file = folder .. '/model.t7'
      launcher.fail(2, killed(file, charLm(file, '-epochs', '2', '-reports', '4')))
      local steps = torch.load(file).adam.t
      local output = launcher.run(3, charLm(file, '-resume', file, '-epochs', '1000', '-time_limit', '0.2'))
      assert.equal(steps + 1, tonumber(output:match 'step (%d+)'), output)
      assert.is_true(torch.load(file).adam.t > steps)
   end)

   it('convnet resumes after a killed rank, to the weights of an unbroken run', function()
      local whole, broken = folder .. '/whole.t7', folder .. '/broken.t7'
      assert.equal(3, support.occurrences(launcher.run(2, convnet(whole)), 'epoch %d'))
      launcher.fail(2, killed(broken, convnet(broken)))
      assert.equal(1, torch.load(broken).epoch)
      local output = launcher.run(2, convnet(broken, '-resume', broken, '-save', folder .. '/net.t7'))
      assert.equal(2, support.occurrences(output, 'epoch %d'), output)
      local resumed = torch.load(broken).learnt
      for i, tensor in ipairs(torch.load(whole).learnt) do assert.equal(0, tensor:dist(resumed[i])) end
      assert.not_matches('Distributed', support.read(folder .. '/net.t7'))
   end)
end)
