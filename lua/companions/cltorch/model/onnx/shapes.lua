-- The modules that move elements, and those that reduce along a dimension.

local rules = require 'cltorch.model.onnx.rules'

local layer, composite, dimension = rules.layer, rules.composite, rules.dimension

local function prefixed(first, sizes)
   return {first, unpack(sizes)}
end

layer('Contiguous Copy', function(_, _, x) return x:use() end)

layer('Reshape', function(g, m, x, y)
   local sizes = m.size:totable()
   return g:reshape(x, y:dim() > #sizes and prefixed(0, sizes) or sizes)
end)

layer('View', function(g, m, x, y)
   local sizes = m.size:totable()
   if y:dim() == #sizes then return g:reshape(x, sizes) end
   if math.min(unpack(sizes)) >= 0 then return g:reshape(x, prefixed(-1, sizes)) end
   local leading = x.rank - m.numInputDims
   return g:reshape(leading > 1 and g:op('Flatten', {x}, {axis = leading}) or x, prefixed(0, sizes))
end)

layer('Collapse', function(g, _, x, y) return g:reshape(x, y:dim() == 2 and {0, -1} or {-1}) end)

composite('Convert', function(g, m, x)
   if x.rank < m.nInputDim then rules.refuse 'its input is not a batch' end
   m:forward(x.tensor)
   return g:apply(m.converter, x)
end)

layer('Transpose', function(g, m, x)
   local order = {}
   for dim = 1, x.rank do order[dim] = dim - 1 end
   for _, pair in ipairs(m.permutations) do
      local a, b = dimension(x, pair[1], m.numInputDims), dimension(x, pair[2], m.numInputDims)
      order[a], order[b] = order[b], order[a]
   end
   return g:op('Transpose', {x}, {perm = order})
end)

layer('Squeeze', function(g, m, x, y)
   local leading, axes = m.numInputDims and x.rank > m.numInputDims and 1 or 0, {}
   for dim = x.rank, leading + 1, -1 do
      local isChosen = x:size(dim) == 1 and (not m.dim or dim == m.dim + leading)
      if isChosen and #axes < x.rank - y:dim() then table.insert(axes, 1, dim - 1) end
   end
   return #axes > 0 and g:op('Squeeze', {x, g:ints(axes)}) or x:use()
end)

layer('Unsqueeze', function(g, m, x) return g:unsqueeze(x, m.pos + x.rank - (m.numInputDims or x.rank)) end)

layer('Replicate', function(g, m, x, y)
   local dim, repeats = m.ndim and x.rank > m.ndim and m.dim + 1 or m.dim, y:size():fill(1):totable()
   repeats[dim] = m.nfeatures
   return g:op('Expand', {g:unsqueeze(x, dim), g:ints(repeats)})
end)

layer('Narrow', function(g, m, x, y)
   local dim = dimension(x, m.dimension)
   if m.index < 0 then return g:slice(x, dim, 0, m.length > 0 and -m.length or y:size(dim)) end
   if m.length >= 0 then return g:slice(x, dim, m.index - 1, m.index - 1 + m.length) end
   return g:slice(x, dim, m.index - 1, m.length < -1 and m.length + 1 or nil)
end)

layer('Select', function(g, m, x)
   local index = m.index < 0 and m.index or m.index - 1
   return g:op('Gather', {x, x.rank == 1 and g:ints{index} or g:int(index)}, {axis = dimension(x, m.dimension) - 1})
end)

--- Torch's indices, which are floats from 1, as ONNX's.
function rules.indices(g, x)
   return g:op('Sub', {g:op('Cast', {x}, {to = g.INT64}), g:int(1)})
end

composite('Index', function(g, m, x)
   local sample = x[1].tensor:index(m.dimension, torch.LongTensor(x[2].tensor:nElement()):fill(1))
   return g:value(g:op('Gather', {x[1], rules.indices(g, x[2])}, {axis = m.dimension - 1}), sample)
end)

layer('Padding', function(g, m, x)
   local dim, count = m.nInputDim and x.rank ~= m.nInputDim and m.dim + 1 or m.dim, math.abs(m.pad)
   local function padded(part, margins) return g:pad(part, x.rank, {[dim] = margins}, 'constant', m.value) end
   if m.index == 1 then return padded(x, m.pad < 0 and {count, 0} or {0, count}) end
   local cut = m.pad < 0 and m.index - 1 or 1 - m.index
   return g:op('Concat', {padded(g:slice(x, dim, 0, cut), {0, count}), g:slice(x, dim, cut)}, {axis = dim - 1})
end)

local function border(mode)
   return function(g, m, x)
      local margins = {[x.rank - 1] = {m.pad_t or m.ptop, m.pad_b or m.pbottom}}
      margins[x.rank] = {m.pad_l or m.pleft, m.pad_r or m.pright}
      margins[x.rank - 2] = m.pfront and {m.pfront, m.pback}
      return g:pad(x, x.rank, margins, mode)
   end
end

layer('SpatialZeroPadding', border 'constant')
layer('SpatialReflectionPadding', border 'reflect')
layer('SpatialReplicationPadding VolumetricReplicationPadding', border 'edge')

layer('PixelShuffle', function(g, m, x)
   return rules.batched(g, x, 4, function(batch)
      return g:op('DepthToSpace', {batch}, {blocksize = m.upscaleFactor, mode = 'CRD'})
   end)
end)

layer('Constant', function(g, m, x, y)
   local value = g:weights('value', m.value)
   if y:dim() == m.value:dim() then return value end
   return g:op('Expand', {value, g:list(g:sizes(x, 1, 1), m.value:size():totable())})
end)

local function reduce(g, operator, m, x, y)
   local axis, keepdims = dimension(x, m.dimension, m.nInputDims) - 1, y:dim() == x.rank and 1 or 0
   if operator == 'ReduceSum' then return g:op(operator, {x, g:ints{axis}}, {keepdims = keepdims}) end
   return g:op(operator, {x}, {axes = {axis}, keepdims = keepdims})
end

layer('Sum Mean', function(g, m, ...) return reduce(g, m.sizeAverage and 'ReduceMean' or 'ReduceSum', m, ...) end)
layer('Max', function(g, ...) return reduce(g, 'ReduceMax', ...) end)
layer('Min', function(g, ...) return reduce(g, 'ReduceMin', ...) end)
