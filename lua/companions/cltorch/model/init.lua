-- cltorch.model: opens, mends and exports saved networks, and moves tensors and weights between programs.

local caffe = require 'cltorch.model.caffe'
local describe = require 'cltorch.model.info'
local objects = require 'cltorch.model.objects'
local read = require 'cltorch.model.reader'
local structure = require 'cltorch.model.structure'
local tensors = require 'cltorch.model.tensors'
local weights = require 'cltorch.model.weights'

local model = {
   equivalents = require 'cltorch.model.equivalents',
   loadNpy = tensors.loadNpy, saveNpy = tensors.saveNpy,
   loadSafetensors = tensors.loadSafetensors, saveSafetensors = tensors.saveSafetensors,
   namedTensors = weights.namedTensors, loadWeights = weights.loadWeights,
}

local MOST_ELEMENTS = 2^31

-- A LongStorage for each tensor, from text such as '1x3,{1x8,1x8}' or from lists of numbers nested likewise.
local function parseSizes(given)
   local function fail()
      error(("the input's size must be like 1x3x224x224, or 1x10,1x20 for several, not %s"):format(tostring(given)), 0)
   end
   local function parse(item)
      if torch.isStorage(item) then item = item:totable() end
      if type(item) == 'string' then
         local list = {}
         if item:find '^[%dx]+$' then
            for size in (item .. 'x'):gmatch '(.-)x' do list[#list + 1] = tonumber(size) or fail() end
            return parse(list)
         end
         local rest = (item:match '^%b{}$' and item:sub(2, -2) or item:find ',' and item or fail()) .. ','
         while rest ~= '' do
            local part = rest:match '^(%b{}),' or rest:match '^([%dx]+),' or fail()
            list[#list + 1], rest = parse(part), rest:sub(#part + 2)
         end
         return list
      end
      if type(item) ~= 'table' or #item == 0 then fail() end
      local list, count = {}, 1
      for i, part in ipairs(item) do
         if (type(part) == 'number') ~= (type(item[1]) == 'number') then fail() end
         list[i] = type(part) == 'number' and (part >= 1 and part % 1 == 0 and part or fail()) or parse(part)
         count = count * (type(part) == 'number' and part or 1)
      end
      if count >= MOST_ELEMENTS then error(('an input of %.0f elements is too large'):format(count), 0) end
      return type(item[1]) == 'number' and torch.LongStorage(list) or list
   end
   return parse(type(given) == 'string' and given:gsub('%s', '') or given)
end

local function checkArguments(caller, options, ...)
   for i = 1, select('#', ...) do
      local file = select(i, ...)
      if type(file) ~= 'string' then
         error(('%s: expected the name of a file, not %s'):format(caller, torch.type(file)), 3)
      end
   end
   if options ~= nil and type(options) ~= 'table' then error(caller .. ': the options must be a table', 3) end
   options = options or {}
   local parsed = {input = options.input and parseSizes(options.input), key = options.key and tostring(options.key)}
   return setmetatable(parsed, {__index = options})
end

local function plainCopy(network, toKeep)
   return (require('cltorch.model.plain').copy(network, toKeep))
end

local function open(file, options, toKeep)
   if caffe.isCaffe(file, options) then return plainCopy(caffe.network(caffe.open(file, options)), toKeep) end
   return read(file, function(contents) return plainCopy(structure.pickNetwork(contents.root, options.key), toKeep) end)
end

-- Each is given a plain copy, which only the first needs to be one to keep.
local writers = {}

function writers.t7(file, network)
   local foreign = {}
   for _, entry in ipairs(structure.list(network)) do
      local className = objects.className(entry.module)
      local isOurs = className:find '^nn%.Cl%u' or not (className:find '^nn%.' or className:find '^nngraph%.')
      if objects.standsFor(entry.module) or isOurs then foreign[className] = true end
   end
   require 'cltorch.model.writer'(file, network)
   return {classes = objects.sortedKeys(foreign)}
end

function writers.safetensors(file, network)
   local named, names = weights.namedTensors(network)
   tensors.saveSafetensors(file, named)
   return {names = names}
end

function writers.onnx(file, network, options)
   return require 'cltorch.model.onnx'(file, network, options.input)
end

local function writerOf(file, options)
   local extension = (file:match '%.([^./\\]*)$' or ''):lower()
   if not writers[extension] then error(('<%s> must end in .t7, .safetensors or .onnx'):format(file), 0) end
   if extension == 'onnx' and not options.input then
      error("an ONNX model needs the input's size, as in -input 1x3x224x224", 0)
   end
   return writers[extension]
end

--- Gives the report as text, and what stopped the network if it does not run on `options.input`.
function model.info(file, options)
   local report = describe(file, checkArguments('model.info', options, file))
   return report.text, report.failure
end

--- The network in a .t7 or Caffe file, as plain nn on FloatTensors.
function model.load(file, options)
   return open(file, checkArguments('model.load', options, file), true)
end

--- Writes a network in the format of the file's extension, and leaves the network itself alone.
function model.save(file, network, options)
   options = checkArguments('model.save', options, file)
   if not structure.isModule(network) then error('model.save: expected a module, not ' .. torch.type(network), 2) end
   local write = writerOf(file, options)
   return write(file, plainCopy(network, write == writers.t7), options)
end

function model.convert(source, target, options)
   options = checkArguments('model.convert', options, source, target)
   local write = writerOf(target, options)
   return write(target, open(source, options, write == writers.t7), options)
end

return model
