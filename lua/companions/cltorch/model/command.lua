-- The cltorch-model command.

local argparse = require 'argparse'

local MOST_NAMES = 10

local function addOptions(command)
   command:option('--input', "The input's size, as in 1x3x224x224, or 1,1x128,1x128 for several. ONNX needs it.")
      :argname 'SIZES'
   command:option('--key', 'The network or tensors inside a checkpoint, as in model or protos.rnn.'):argname 'KEY'
   command:option('--prototxt', "Caffe's other file, unless it is beside the first under a like name."):argname 'FILE'
   command:option('--caffemodel', 'Likewise.'):argname 'FILE'
   command:option('-l --load', 'First loads a package or a .lua file that defines classes.'):argname 'NAME':count '*'
   command:flag('--json', 'Prints the result as JSON.')
end

local function newParser()
   local parser = argparse('cltorch-model', 'Shows what a .t7 or Caffe file holds, or converts it. '
      .. "An option may have one dash, as Torch's do."):command_target 'command'

   local info = parser:command('info', 'Shows what a file holds.')
   info:argument 'file'
   addOptions(info)

   local convert = parser:command('convert', 'Converts a network, or a file of tensors.')
   convert:argument 'source'
   convert:argument('target', 'Ends in .t7, .safetensors, .npz, .npy or .onnx.')
   addOptions(convert)
   convert:flag('--portable', "Fixes an ONNX model's sizes, and keeps to the operators that OpenCV 4 runs.")

   local dump = parser:command('dump', 'Prints every value of a .t7 file as JSON, for other programs.')
   dump:argument 'file'
   dump:argument('numbers', "A file to write, for the numbers of an ascii file's storages.")
   return parser
end

local LONG_OPTIONS = {
   input = true, key = true, prototxt = true, caffemodel = true, load = true, json = true, portable = true,
   help = true,
}

local function withTwoDashes(arguments)
   local words = {}
   for i, word in ipairs(arguments) do words[i] = LONG_OPTIONS[word:match '^%-(%a+)$'] and '-' .. word or word end
   return words
end

local function note(text, ...)
   io.stderr:write('cltorch-model: ', text:format(...), '\n')
end

local function listed(names)
   local shown = math.min(#names, MOST_NAMES)
   return table.concat(names, ', ', 1, shown) .. (#names > shown and (' and %d more'):format(#names - shown) or '')
end

local function printNotes(result, target)
   if result.classes and #result.classes > 0 then
      note('nn has no equivalent for %s. Whatever loads <%s> must define that first.', listed(result.classes), target)
   end
   if result.omitted and #result.omitted > 0 then
      note('these are not tensors, and are left out: %s', require('cltorch.model.tree').text(listed(result.omitted)))
   end
   if result.check and result.check.undefined then
      note('the output is not checked, as the original needs %s: define that with -l', listed(result.check.undefined))
   end
end

local function printResult(result)
   for _, tensors in ipairs{result.inputs, result.outputs} do
      for _, tensor in ipairs(tensors) do io.write(tensor.name, ': ', table.concat(tensor.sizes, ' x '), '\n') end
   end
   if result.check and result.check.difference then
      io.write(('On a random input, it differs from the original by at most %.2g, in outputs of up to %.3g.\n')
         :format(result.check.difference, result.check.scale))
   end
end

local function printJson(value)
   io.write(require('cjson').encode(value), '\n')
end

local COMMANDS = {}

function COMMANDS.info(options)
   local text, failure = require('cltorch.model').info(options.file, options)
   if options.json then printJson{text = text} else io.write(text, '\n') end
   io.stdout:flush()
   if failure then error('the network does not run: ' .. failure, 0) end
end

function COMMANDS.convert(options)
   local result = require('cltorch.model').convert(options.source, options.target, options)
   if options.json then return printJson(result) end
   printResult(result)
   printNotes(result, options.target)
end

function COMMANDS.dump(options)
   require 'cltorch.model.dump'(options.file, options.numbers, printJson)
end

local function run(options)
   require 'cltorch.torch'
   for _, name in ipairs(options.load or {}) do
      require 'nn'
      if name:find '%.lua$' then dofile(name) else require(name) end
   end
   COMMANDS[options.command](options)
end

--- Gives the exit status. For `--help`, argparse ends the process itself.
return function(arguments)
   local parser = newParser()
   local isValid, options = parser:pparse(withTwoDashes(arguments))
   if not isValid then
      note('%s\n%s', options, parser:get_usage())
      return 2
   end
   local done, problem = pcall(run, options)
   if not done then note('%s', tostring(problem)) end
   return done and 0 or 1
end
