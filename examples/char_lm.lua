-- Trains a character-level language model on any UTF-8 text, and writes new text with it. See docs/start/examples.md.
-- Under mpirun the ranks share each batch, and rank 0 alone prints and saves.
require 'clnn'
require 'optim'
local mpi = require 'cltorch.mpi'
package.path = paths.dirname(paths.thisfile()) .. '/?.lua;' .. package.path
local LanguageModel = require 'char_lm.model'
local stop = require 'char_lm.stop'
local text = require 'char_lm.text'
local train = require 'char_lm.train'

local command = torch.CmdLine()
command:text('Trains a character-level language model on the OpenCL device, then prints a sample.')
command:text()
command:option('-text', '', 'the UTF-8 file to learn from')
command:option('-resume', '', 'a checkpoint to train on from, or without -text, only to sample from')
command:option('-checkpoint', '', 'where to save; by default the file resumed from, or char_lm.t7')
command:option('-device', 0, 'the number of the OpenCL device; 0 for the default one')
command:option('-seed', 1, 'for the initial weights, dropout and sampling')
command:text()
command:text('A new model:')
command:option('-cell', 'lstm', 'lstm, gru or rnn')
command:option('-layers', 2, 'recurrent layers')
command:option('-hidden', 128, 'units in each')
command:option('-embedding', 64, "the size of a character's vector")
command:option('-dropout', 0, 'the share of units dropped after each layer')
command:text()
command:text('Training:')
command:option('-epochs', 10, 'passes over the text; may be a fraction')
command:option('-time_limit', 0, 'stop after this many seconds; 0 for no limit')
command:option('-batch_size', 50, 'sequences in a step, over all ranks')
command:option('-seq_length', 50, 'characters in a sequence')
command:option('-learning_rate', 0.003, "Adam's, which falls to a tenth over the second half of the run")
command:option('-grad_clip', 5, 'the largest size of any one gradient')
command:option('-validation', 0.05, 'the share of the text held out to measure the loss on')
command:option('-reports', 10, 'how many times to validate and save')
command:text()
command:text('Sampling:')
command:option('-length', 400, 'characters to write')
command:option('-prime', '', 'the text to start from')
command:option('-temperature', 0.7, 'lower is more cautious; 0 takes the likeliest character')

local RULES = {
   {'a positive whole number', 'layers hidden embedding batch_size seq_length reports',
      function(value) return value >= 1 and value % 1 == 0 end},
   {'a whole number, 0 or more', 'device length seed', function(value) return value >= 0 and value % 1 == 0 end},
   {'above 0', 'epochs learning_rate grad_clip', function(value) return value > 0 end},
   {'0 or more', 'time_limit temperature', function(value) return value >= 0 end},
   {'at least 0 and below 1', 'dropout validation', function(value) return value >= 0 and value < 1 end},
   {'lstm, gru or rnn', 'cell', function(value) return LanguageModel.cells[value] end},
}

local function check(options)
   for _, rule in ipairs(RULES) do
      for name in rule[2]:gmatch('%S+') do
         if not rule[3](options[name]) then stop('-%s must be %s, not %s', name, rule[1], options[name]) end
      end
   end
   if options.text == '' and options.resume == '' then
      stop('give -text FILE to train, or -resume CHECKPOINT to sample; -help lists the options')
   end
   if options.checkpoint == '' then options.checkpoint = options.resume ~= '' and options.resume or 'char_lm.t7' end
   return options
end

local function chooseDevice(number)
   if number > cltorch.getDeviceCount() then
      stop('there is no device %d: cltorch finds %d', number, cltorch.getDeviceCount())
   end
   if number > 0 then cltorch.setDevice(number) end
   local found, device = pcall(function() return cltorch.getDeviceProperties(cltorch.getDevice()) end)
   if not found then stop('%s', device) end
   return device
end

local options = check(command:parse(arg))
local contents = options.text ~= '' and text.read(options.text)
local device = chooseDevice(options.device)
torch.manualSeed(options.seed)

local model = options.resume ~= '' and LanguageModel.load(options.resume)
   or LanguageModel.new(text.vocabulary(contents, options.text), options)
local prime = options.prime ~= '' and text.encode(options.prime, model.vocabulary, '-prime')

if contents then
   if mpi.rank() == 0 then print(('Device: %s (%s)'):format(device.deviceName, device.deviceType)) end
   train(model, text.encode(contents, model.vocabulary, options.text), options)
end
if mpi.rank() > 0 then return end
if contents then print(('Saved %s%s'):format(options.checkpoint, options.length > 0 and '. A sample:\n' or '')) end
if options.length > 0 then io.write(options.prime, model:sample(prime, options.length, options.temperature), '\n') end
