-- An ONNX graph under construction. Its functions take and give the names of tensors.

local evaluate = require('cltorch.model.onnx.folding').evaluate
local objects = require 'cltorch.model.objects'

local Graph = {OPSET = 17, FLOAT = 1, INT64 = 7, TO_THE_END = 2^31 - 1}
Graph.__index = Graph

local FLOAT_ATTRIBUTES = {alpha = true, beta = true, bias = true, epsilon = true, lambd = true}
local ATTRIBUTE_KINDS = {float = 1, int = 2, string = 3, ints = 7, strings = 8}

local ELEMENT_WISE = {}
for operator in ([[Abs Add Clip Div Elu Exp Greater LeakyRelu Less Log Mul Neg Pow Relu Shrink Sigmoid Softplus Softsign
   Sqrt Sub Tanh Where]]):gmatch '%S+' do
   ELEMENT_WISE[operator] = true
end

function Graph.new()
   return setmetatable({
      nodes = {}, initializers = {}, constants = {}, taken = {}, counts = {}, scope = '',
      integers = {}, -- by name, the values in this run of the tensors that hold sizes
      batchOf = {}, -- by the name of a single sample, that of the batch of one which it was taken from
   }, Graph)
end

function Graph:unique(stem)
   local name = stem
   while self.taken[name] do
      self.counts[stem] = (self.counts[stem] or 1) + 1
      name = stem .. '_' .. self.counts[stem]
   end
   self.taken[name] = true
   return name
end

local function addInitializer(self, stem, tensor, sizes, text)
   local element = torch.type(tensor) == 'torch.LongTensor' and Graph.INT64 or Graph.FLOAT
   local name = self:unique(stem)
   table.insert(self.initializers, {name = name, tensor = tensor, sizes = sizes, element = element, text = text})
   return name
end

local function constant(self, element, numbers, sizes)
   local text = ('%s %d %s'):format(element, #sizes, table.concat(numbers, ' '))
   -- OpenCV 4 fails on a float that one operator takes as an operand and another as a setting, so none is shared.
   if not self.constants[text] or element == 'Float' then
      local tensor = torch[element .. 'Tensor'](#numbers)
      for i, number in ipairs(numbers) do tensor[i] = number end
      self.constants[text] = addInitializer(self, 'constant', tensor, sizes, text)
      self.integers[self.constants[text]] = element == 'Long' and numbers or nil
   end
   return self.constants[text]
end

function Graph:ints(numbers) return constant(self, 'Long', numbers, {#numbers}) end
function Graph:int(number) return constant(self, 'Long', {number}, {}) end
function Graph:floats(numbers) return constant(self, 'Float', numbers, {#numbers}) end

--- A tensor of the module being exported, in the given sizes or else its own.
function Graph:weights(field, tensor, sizes)
   local stem = self.scope == '' and field or self.scope .. '.' .. field
   local dense = tensor:contiguous()
   sizes = (sizes and dense:view(torch.LongStorage(sizes)) or dense):size():totable()
   local text = table.concat(sizes, 'x')
   local key = objects.identity(dense) .. ' ' .. text -- so that what modules share is stored once
   self.constants[key] = self.constants[key] or addInitializer(self, stem, dense, sizes, text)
   return self.constants[key]
end

local function fieldOf(name, value)
   if type(value) == 'table' then return type(value[1]) == 'string' and 'strings' or 'ints' end
   if type(value) == 'string' then return 'string' end
   return FLOAT_ATTRIBUTES[name] and 'float' or 'int'
end

local function nameOf(input)
   return type(input) == 'table' and input:use() or input
end

-- For an element-wise operator on single samples, the same operands as batches of one; and otherwise nil. That spares
-- a Squeeze and an Unsqueeze between layers, and tensors of one dimension, which OpenCV 4 gets wrong.
local function asBatches(self, operator, inputs)
   if not ELEMENT_WISE[operator] then return nil end
   local operands, hasSample = {}, false
   for i, input in ipairs(inputs) do
      operands[i] = type(input) == 'number' and input or self.batchOf[nameOf(input)]
      if not operands[i] then return nil end
      hasSample = hasSample or type(input) ~= 'number'
   end
   return hasSample and operands or nil
end

--- An input is a name, a traced value, or a number. The attributes' types follow from their names and values.
function Graph:op(operator, inputs, attributes)
   local batches = asBatches(self, operator, inputs)
   if batches then return self:squeeze(self:op(operator, batches, attributes), 1) end

   local node = {operator = operator, inputs = {}, attributes = {}}
   for i, input in ipairs(inputs) do
      if type(input) == 'number' then input = constant(self, 'Float', {input}, {}) end
      node.inputs[i] = nameOf(input)
   end
   for name, value in pairs(attributes or {}) do
      local field = fieldOf(name, value)
      table.insert(node.attributes, {name = name, kind = ATTRIBUTE_KINDS[field], [field] = value})
   end
   table.sort(node.attributes, function(a, b) return a.name < b.name end)
   node.name = self:unique(self.scope .. '/' .. operator)
   node.outputs = {node.name}
   node.inputSizes = type(inputs[1]) == 'table' and inputs[1]:sizes() or nil
   table.insert(self.nodes, node)
   self.integers[node.name] = evaluate(node, attributes, self.integers)
   return node.name
end

--- The name of the second output of the node whose first is `name`.
function Graph:secondOutput(name)
   for _, node in ipairs(self.nodes) do
      if node.name == name then
         node.outputs[2] = node.outputs[2] or self:unique(name .. '_second')
         return node.outputs[2]
      end
   end
end

-- Below, dimensions count from 1, as Torch's do.

--- The sizes of dimensions `first` to `last`, or to the end, as the graph runs.
function Graph:sizes(x, first, last)
   return self:op('Shape', {x}, {start = first and first - 1, ['end'] = last})
end

--- Joins lists of numbers and the results of `sizes`.
function Graph:list(...)
   local parts = {}
   for i, part in ipairs{...} do parts[i] = type(part) == 'table' and self:ints(part) or part end
   return #parts == 1 and parts[1] or self:op('Concat', parts, {axis = 0})
end

--- A size of 0 stays as it was, and one of -1 takes what is left.
function Graph:reshape(x, ...)
   return self:op('Reshape', {x, self:list(...)})
end

function Graph:unsqueeze(x, dim)
   return dim == 1 and self.batchOf[nameOf(x)] or self:op('Unsqueeze', {x, self:ints{dim - 1}})
end

function Graph:squeeze(x, dim)
   local name = self:op('Squeeze', {x, self:ints{dim - 1}})
   if dim == 1 then self.batchOf[name] = nameOf(x) end
   return name
end

--- The given positions along a dimension, from 0.
function Graph:gather(x, dim, positions)
   return self:op('Gather', {x, self:ints(positions)}, {axis = dim - 1})
end

--- `from` and `to` are as in Python's slices.
function Graph:slice(x, dim, from, to)
   return self:op('Slice', {x, self:ints{from}, self:ints{to or Graph.TO_THE_END}, self:ints{dim - 1}})
end

function Graph:transpose(x, rank, a, b)
   local order = {}
   for dim = 1, rank do order[dim] = dim - 1 end
   order[a], order[b] = order[b], order[a]
   return self:op('Transpose', {x}, {perm = order})
end

--- `margins[dim]` is `{before, after}`. A negative margin crops.
function Graph:pad(x, rank, margins, mode, value)
   local pads, grows = {}, false
   for dim = 1, rank do
      local before, after = unpack(margins[dim] or {0, 0})
      pads[dim], pads[rank + dim] = math.max(before, 0), math.max(after, 0)
      grows = grows or before > 0 or after > 0
   end
   x = grows and self:op('Pad', {x, self:ints(pads), value}, {mode = mode}) or x
   for dim = 1, rank do
      local before, after = unpack(margins[dim] or {0, 0})
      if before < 0 or after < 0 then x = self:slice(x, dim, math.max(-before, 0), after < 0 and after or nil) end
   end
   return nameOf(x)
end

--- Drops what the given names do not depend on.
function Graph:prune(outputs)
   local isNeeded = {}
   for _, name in ipairs(outputs) do isNeeded[name] = true end
   for i = #self.nodes, 1, -1 do
      local node = self.nodes[i]
      if isNeeded[node.outputs[1]] or isNeeded[node.outputs[2]] then
         isNeeded[node.outputs[1]] = true
         for _, name in ipairs(node.inputs) do isNeeded[name] = true end
      end
   end
   for _, field in ipairs{'nodes', 'initializers'} do
      local kept = {}
      for _, item in ipairs(self[field]) do
         if isNeeded[item.outputs and item.outputs[1] or item.name] then kept[#kept + 1] = item end
      end
      self[field] = kept
   end
end

--- A text that is the same for two traces of a network only if they compute in the same way.
function Graph:signature()
   local lines, numberOf = {}, {}
   for _, initializer in ipairs(self.initializers) do numberOf[initializer.name] = '(' .. initializer.text .. ')' end
   for i, node in ipairs(self.nodes) do
      local words = {node.operator}
      for _, name in ipairs(node.inputs) do words[#words + 1] = numberOf[name] or name end
      for _, attribute in ipairs(node.attributes) do
         words[#words + 1] = attribute.name
         words[#words + 1] = attribute.float or attribute.int or attribute.string
            or table.concat(attribute.ints or attribute.strings, ',')
      end
      lines[i] = table.concat(words, ' ')
      for position, name in ipairs(node.outputs) do numberOf[name] = i .. ':' .. position end
   end
   return table.concat(lines, '\n')
end

return Graph
