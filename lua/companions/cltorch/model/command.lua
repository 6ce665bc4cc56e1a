-- The cltorch-model command.

local USAGE = [[
usage: cltorch-model info FILE [OPTIONS]
       cltorch-model convert IN OUT [OPTIONS]
Shows what a .t7 or Caffe file holds, or converts its network. OUT ends in .t7, .safetensors or .onnx.

  -input SIZES      the input, as in 1x3x224x224, or 1,1x128,1x128 for several; ONNX needs it
  -key KEY          the network inside a checkpoint, as in model or protos.rnn
  -prototxt FILE    Caffe's other file, where it is not beside the first under a like name
  -caffemodel FILE
  -l NAME           first loads a package or a .lua file that defines classes; may be repeated
]]

local OPTIONS = {input = true, key = true, prototxt = true, caffemodel = true, l = true}

local function printTensors(tensors)
   for _, tensor in ipairs(tensors or {}) do io.write(tensor.name, ': ', table.concat(tensor.sizes, ' x '), '\n') end
end

local COMMANDS = {
   info = {files = 1, run = function(model, options, file)
      local text, failure = model.info(file, options)
      io.stdout:write(text, '\n')
      io.stdout:flush()
      if failure then error('the network does not run: ' .. failure, 0) end
   end},
   convert = {files = 2, run = function(model, options, source, target)
      local result = model.convert(source, target, options)
      printTensors(result.inputs)
      printTensors(result.outputs)
      if result.classes and #result.classes > 0 then
         local note = 'cltorch-model: nn has no equivalent for %s. Whatever loads <%s> must define that first.\n'
         io.stderr:write(note:format(table.concat(result.classes, ', '), target))
      end
   end},
}

-- Gives the words that are not options, and the options; or nil and what is wrong.
local function parse(arguments)
   local words, options, i = {}, {packages = {}}, 1
   while arguments[i] do
      local name = arguments[i]:match '^%-%-?(.+)'
      if name and not OPTIONS[name] then return nil, 'there is no option ' .. arguments[i] end
      if name and not arguments[i + 1] then return nil, arguments[i] .. ' needs a value' end
      if name == 'l' then
         table.insert(options.packages, arguments[i + 1])
      elseif name then
         options[name] = arguments[i + 1]
      else
         table.insert(words, arguments[i])
      end
      i = i + (name and 2 or 1)
   end
   local command = COMMANDS[words[1]]
   if not command then return nil, words[1] and 'there is no command ' .. words[1] or 'a command is needed' end
   if #words ~= command.files + 1 then
      return nil, ('%s takes %s'):format(words[1], command.files == 1 and 'one file' or 'two files')
   end
   return words, options
end

local function run(words, options)
   require 'cltorch.host'
   if #options.packages > 0 then require 'nn' end
   for _, name in ipairs(options.packages) do
      if name:find '%.lua$' then dofile(name) else require(name) end
   end
   COMMANDS[words[1]].run(require 'cltorch.model', options, unpack(words, 2))
end

--- Gives the exit status.
return function(arguments)
   for _, word in ipairs(arguments) do
      if word == '-h' or word == '--help' or word == '-help' then
         io.write(USAGE)
         return 0
      end
   end
   local words, options = parse(arguments)
   if not words then
      io.stderr:write('cltorch-model: ', options, '\n', USAGE)
      return 2
   end
   local done, problem = pcall(run, words, options)
   if not done then io.stderr:write('cltorch-model: ', tostring(problem), '\n') end
   return done and 0 or 1
end
