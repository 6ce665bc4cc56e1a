-- The report on a .t7, Caffe or safetensors file.

local caffe = require 'cltorch.model.caffe'
local objects = require 'cltorch.model.objects'
local read = require 'cltorch.model.reader'
local structure = require 'cltorch.model.structure'
local tensors = require 'cltorch.model.tensors'
local tree = require 'cltorch.model.tree'

-- Patterns of classes' names, each with its package. The first that matches holds.
local PACKAGES = {
   {'^torch%.Cuda', 'cutorch'}, {'^torch%.Cl%a*Tensor$', 'cltorch'}, {'^torch%.Cl%a*Storage$', 'cltorch'},
   {'^torch%.', 'torch'}, {'^nn%.DataParallelTable$', 'cunn'}, {'^nn%.Cl%u', 'clnn'},
   {'^nn%.TemporalConvolution2$', 'clnn'}, {'^nn%.DistributedDataParallel$', 'clnn'},
   {'^nn%.gModule$', 'nngraph'}, {'^nn%.ModuleFromCriterion$', 'nngraph'},
   {'^nngraph%.', 'nngraph'}, {'^graph%.', 'nngraph'}, {'^cudnn%.', 'cudnn'}, {'^tds%.', 'tds'}, {'^optim%.', 'optim'},
   {'^loadcaffe%.', 'loadcaffe'},
}

--- The package that defines a class, if it is a known one.
local function packageOf(className)
   for _, entry in ipairs(PACKAGES) do
      if className:find(entry[1]) then return entry[2] end
   end
   return className:find '^nn%.' and nn[className:sub(4)] and 'nn' or nil
end

local function addList(lines, title, set)
   if next(set) then table.insert(lines, title .. ': ' .. table.concat(objects.sortedKeys(set), ', ')) end
end

local function append(lines, more)
   for _, line in ipairs(more) do table.insert(lines, line) end
end

-- Gives a function from a module to the size of its output, and what stopped the network if it did not run.
local function measure(network, sizes)
   local copy, copies = require('cltorch.model.plain').copy(network)
   local trace = require('cltorch.model.onnx.trace').run(copy, sizes)
   -- A module that is used several times has a size for each.
   return function(module) return table.remove(trace.outputSizes[copies[module] or false] or {}, 1) end, trace.failure
end

local function describeTorch(file, contents, options)
   require 'nn'
   local outputSize, failure = function() end, nil
   if options.input then
      outputSize, failure = measure(structure.pickNetwork(contents.root, options.key), options.input)
   end
   local root = options.key and structure.pickNetwork(contents.root, options.key) or contents.root
   local lines = {('%s: Torch, %s, %s'):format(file, contents.isAscii and 'ascii' or 'binary',
      tree.count(contents.length, 'byte')), ''}
   append(lines, tree.lines(root, outputSize))
   table.insert(lines, '')

   local networks, types, packages, unknown = structure.findNetworks(contents.root), {}, {}, {}
   for _, entry in ipairs(networks) do
      table.insert(lines, ('Network%s: %s'):format(entry.key == '' and '' or ' ' .. tree.text(entry.key),
         tree.count(structure.countParameters(entry.module), 'parameter')))
   end
   for className in pairs(contents.classes) do
      local package = packageOf(className)
      if package then packages[package] = true else unknown[className] = true end
      if objects.numericClass(className) == 'Tensor' then types[className] = true end
   end
   if #networks > 0 then
      packages.nn, packages.cunn, packages.clnn = true, packages.cutorch, packages.clnn or packages.cltorch
   end
   packages.torch = true
   addList(lines, 'Tensors', types)
   addList(lines, 'Packages', packages)
   addList(lines, 'Unknown classes', unknown)
   if contents.functions > 0 then
      table.insert(lines, ('Code: %s, not loaded'):format(tree.count(contents.functions, 'function')))
   end
   return {text = table.concat(lines, '\n'), failure = failure}
end

local function describeCaffeLayer(layer, blobs)
   local parts, count = {('  %s: %s'):format(tree.text(layer.name), tree.text(layer.type))}, 0
   for _, blob in ipairs(blobs or {}) do
      table.insert(parts, table.concat(blob.shape, 'x'))
      count = count + blob.count
   end
   if count > 0 then table.insert(parts, tree.count(count, 'parameter')) end
   if layer.bottoms and #layer.bottoms > 0 then
      table.insert(parts, 'from ' .. tree.text(table.concat(layer.bottoms, ', ')))
   end
   if layer.tops and layer.tops[1] ~= layer.name then
      table.insert(parts, 'to ' .. tree.text(table.concat(layer.tops, ', ')))
   end
   return table.concat(parts, ', ')
end

local function describeCaffe(file, options)
   local files, failure = caffe.open(file, options), nil
   local other = files[file == files.prototxt and 'caffemodel' or 'prototxt']
   local lines = {('%s: Caffe, with %s'):format(file, other or 'no other file found'), ''}
   for _, input in ipairs(files.definition and files.definition.inputs or {}) do
      table.insert(lines, ('  %s: input, %s'):format(tree.text(input.name), table.concat(input.shape, 'x')))
   end
   for _, layer in ipairs((files.definition or files.weights).layers) do
      table.insert(lines, describeCaffeLayer(layer, layer.blobs or files.weights and files.weights.blobsOf[layer.name]))
   end
   if options.input then
      local network = caffe.network(files)
      local outputSize
      outputSize, failure = measure(network, options.input)
      append(lines, {'', 'As loadcaffe builds it:'})
      append(lines, tree.lines(network, outputSize))
   end
   table.insert(lines, '')
   if files.weights then table.insert(lines, 'Network: ' .. tree.count(files.weights.count, 'parameter')) end
   table.insert(lines, 'Packages: loadcaffe')
   return {text = table.concat(lines, '\n'), failure = failure}
end

local function describeSafetensors(file)
   local named, lines, count = tensors.loadSafetensors(file), {file .. ': safetensors', ''}, 0
   for _, name in ipairs(objects.sortedKeys(named)) do
      table.insert(lines, ('  %s: %s'):format(tree.text(name), tree.lines(named[name])[1]))
      count = count + named[name]:nElement()
   end
   append(lines, {'', 'In all: ' .. tree.count(count, 'number')})
   return {text = table.concat(lines, '\n')}
end

--- Gives `{text, failure}`. With a `failure`, the text has the sizes of the layers that did run.
return function(file, options)
   if file:lower():find '%.safetensors$' then return describeSafetensors(file) end
   if caffe.isCaffe(file, options) then return describeCaffe(file, options) end
   return read(file, function(contents) return describeTorch(file, contents, options) end)
end
