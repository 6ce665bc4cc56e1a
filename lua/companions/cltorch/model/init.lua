-- cltorch.model: opens, mends and exports saved networks, and moves tensors and weights between programs.

local arrays = require 'cltorch.model.arrays'
local caffe = require 'cltorch.model.caffe'
local describe = require 'cltorch.model.info'
local objects = require 'cltorch.model.objects'
local read = require 'cltorch.model.reader'
local structure = require 'cltorch.model.structure'
local tensors = require 'cltorch.model.tensors'
local weights = require 'cltorch.model.weights'

local model = {
   equivalents = require 'cltorch.model.equivalents',
   loadNpy = tensors.loadNpy, saveNpy = tensors.saveNpy, saveNpz = tensors.saveNpz,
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
         local isBraced = item:match '^%b{}$'
         if not (isBraced or item:find ',') then fail() end
         local rest = (isBraced and item:sub(2, -2) or item) .. ','
         while rest ~= '' do
            local part = rest:match '^(%b{}),' or rest:match '^([%dx]+),' or fail()
            list[#list + 1], rest = parse(part), rest:sub(#part + 2)
         end
         return list
      end
      if type(item) ~= 'table' or #item == 0 then fail() end
      if type(item[1]) ~= 'number' then
         local list = {}
         for i, part in ipairs(item) do list[i] = parse(part) end
         return list
      end
      local count = 1
      for _, size in ipairs(item) do
         if type(size) ~= 'number' or size < 1 or size % 1 ~= 0 then fail() end
         count = count * size
      end
      if count >= MOST_ELEMENTS then error(('an input of %.0f elements is too large'):format(count), 0) end
      return torch.LongStorage(item)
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

local function plainCopy(network, options)
   return (require('cltorch.model.plain').copy(network, options))
end

local function copyToKeep(network, options)
   return plainCopy(network, {inputs = require 'cltorch.model.inputs'(network, options.input)})
end

-- Gives `use(root)`, for the network of a Caffe file, or whatever a .t7 file holds.
local function open(file, options, use)
   if caffe.isCaffe(file, options) then return use(caffe.network(caffe.open(file, options))) end
   return read(file, function(contents) return use(contents.root) end)
end

local function foreignClasses(network)
   local foreign = {}
   for _, entry in ipairs(structure.list(network)) do
      local className = objects.className(entry.module)
      local isOurs = className:find '^nn%.Cl%u' or not (className:find '^nn%.' or className:find '^nngraph%.')
      if objects.standsFor(entry.module) or isOurs then foreign[className] = true end
   end
   return objects.sortedKeys(foreign)
end

-- The weights of a network, or else the tensors that a file holds.
local function namedArrays(root, options)
   local chosen = options.key and structure.valueAt(root, options.key) or not options.key and root
   if chosen and #structure.findNetworks(chosen) == 0 then return arrays.collect(chosen) end
   return weights.namedTensors(plainCopy(structure.pickNetwork(root, options.key), {keepsDoubles = true}))
end

-- Each takes what it needs from the source, and gives a function that writes that to a file and gives the result.
local FORMATS = {}

function FORMATS.t7(root, options)
   local source = structure.pickNetwork(root, options.key)
   local expected = options.input and require('cltorch.model.check').run(source, options.input)
   collectgarbage() -- frees the copy of the original
   local network = copyToKeep(source, options)
   return function(file)
      local result = {classes = foreignClasses(network)}
      require 'cltorch.model.writer'(file, network, function(draft)
         if expected then result.check = require('cltorch.model.check').compare(draft, expected) end
      end)
      return result
   end
end

function FORMATS.onnx(root, options)
   local network = plainCopy(structure.pickNetwork(root, options.key))
   return function(file) return require 'cltorch.model.onnx'(file, network, options.input, options.portable) end
end

for extension, save in pairs{safetensors = tensors.saveSafetensors, npz = tensors.saveNpz} do
   FORMATS[extension] = function(root, options)
      local named, names, omitted = namedArrays(root, options)
      return function(file)
         save(file, named)
         return {names = names, omitted = omitted}
      end
   end
end

function FORMATS.npy(root, options)
   local named, names, omitted = namedArrays(root, options)
   return function(file)
      if #names ~= 1 then
         error(('a .npy file holds one tensor, and there are %d: choose one with -key, or convert to .npz')
            :format(#names), 0)
      end
      tensors.saveNpy(file, named[names[1]])
      return {names = names, omitted = omitted}
   end
end

local function formatOf(file, options)
   local extension = (file:match '%.([^./\\]*)$' or ''):lower()
   if not FORMATS[extension] then
      error(('<%s> must end in .t7, .safetensors, .npz, .npy or .onnx'):format(file), 0)
   end
   if extension == 'onnx' and not options.input then
      error("an ONNX model needs the input's size, as in -input 1x3x224x224", 0)
   end
   return FORMATS[extension]
end

--- Gives the report as text, and what stopped the network if it does not run on `options.input`.
function model.info(file, options)
   local report = describe(file, checkArguments('model.info', options, file))
   return report.text, report.failure
end

--- The network in a .t7 or Caffe file, as plain nn on FloatTensors.
function model.load(file, options)
   options = checkArguments('model.load', options, file)
   return open(file, options, function(root) return copyToKeep(structure.pickNetwork(root, options.key), options) end)
end

--- Writes a network in the format of the file's extension, and leaves the network itself alone.
function model.save(file, network, options)
   options = checkArguments('model.save', options, file)
   if not structure.isModule(network) then error('model.save: expected a module, not ' .. torch.type(network), 2) end
   options.key = false
   return formatOf(file, options)(network, options)(file)
end

function model.convert(source, target, options)
   options = checkArguments('model.convert', options, source, target)
   local prepare = formatOf(target, options)
   return open(source, options, function(root) return prepare(root, options) end)(target)
end

return model
