-- What is known of each module's input, for the classes whose equivalents depend on it.

local cudnn = require 'cltorch.model.cudnn'
local objects = require 'cltorch.model.objects'
local setOf = require 'clcore.setOf'
local structure = require 'cltorch.model.structure'

local VECTORS, PICTURES = {rank = 2}, {rank = 4}

local GIVES_VECTORS = setOf 'Linear LinearNoBias Bilinear BatchNormalization Cosine Euclidean Normalize'
local KEEPS_RANK = setOf [[Abs Add AddConstant CAddTable CMul CMulTable CSubTable ClippedReLU Contiguous Copy Dropout
   ELU HardTanh Identity JoinTable LeakyReLU Log LogSoftMax Mul MulConstant Narrow PReLU ReLU SelectTable Sigmoid
   SoftMax Tanh Threshold]]
local BRANCHES = setOf 'Concat ConcatTable DepthConcat ParallelTable'

local function common(kinds, count)
   for i = 2, count do
      if kinds[i] ~= kinds[1] then return nil end
   end
   return kinds[1]
end

-- Notes whether each module gets VECTORS or PICTURES, where those before it show that. Gives the output's kind.
local function follow(known, module, kind, depth)
   module = structure.unwrapped(module)
   if depth > 100 then return nil end
   local name, children = objects.className(module):match '[^.]*$', structure.children(module)
   known[module] = kind
   if name == 'Sequential' then
      for _, child in ipairs(children) do kind = follow(known, child.module, kind, depth + 1) end
      return kind
   end

   local kinds = {}
   if name == 'gModule' then
      for _, node in ipairs(module.forwardnodes) do
         local sources, data = {}, node.data
         for i, source in ipairs(data.mapindex or {}) do sources[i] = kinds[source] end
         kinds[data] = data == module.innode.data and kind or common(sources, #(data.mapindex or {}))
         if data.module then kinds[data] = follow(known, data.module, kinds[data], depth + 1) end
      end
      return kinds[module.outnode.data]
   end

   for i, child in ipairs(children) do
      kinds[i] = follow(known, child.module, BRANCHES[name] and kind or nil, depth + 1)
   end
   if BRANCHES[name] then return common(kinds, #children) end
   if GIVES_VECTORS[name] then return VECTORS end
   if name:find '^Spatial' then return PICTURES end
   if name == 'View' or name == 'Reshape' then
      local count = objects.standsFor(module.size) and module.size.length or #module.size
      return count == 1 and VECTORS or nil
   end
   return KEEPS_RANK[name] and kind or nil
end

--- Gives `{rank, sizes}` by module. With the network's input `sizes` it runs the network, and otherwise it knows at
-- most the rank.
return function(network, sizes)
   local known, dependents = {}, {}
   for _, entry in ipairs(structure.list(network)) do
      local className = objects.className(entry.module)
      if cudnn.isRecurrent(className) or className:find 'SoftMax$' and cudnn.isCudnns(className, entry.module) then
         table.insert(dependents, entry.module)
      end
   end
   if #dependents == 0 then return known end
   follow(known, network, nil, 0)

   local copy, copies
   if sizes then copy, copies = require('cltorch.model.plain').copy(network) end
   local traced = sizes and require('cltorch.model.onnx.trace').run(copy, sizes).inputSizes
   for _, module in ipairs(dependents) do
      local given = traced and traced[copies[module]]
      -- The output of a softmax that has run is of its input's size.
      local rank = objects.isTensor(module.output) and #objects.layout(module.output).sizes or 0
      if given then
         known[module] = {rank = #given, sizes = given}
      elseif rank > 0 and not known[module] then
         known[module] = {rank = rank}
      end
   end
   return known
end
