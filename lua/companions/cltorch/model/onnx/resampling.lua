-- The poolings and upsamplings.

require 'cltorch.model.onnx.convolutions'
local Graph = require 'cltorch.model.onnx.graph'
local rules = require 'cltorch.model.onnx.rules'
local windows = require 'companions.cudnn.windows'

local layer, batched, perAxis = rules.layer, rules.batched, rules.perAxis

-- Runtimes differ on ceil_mode. More padding at the end has the same effect, and by staying below the window's size
-- it drops a last window that would start in the padding, as Torch does.
local function window(m, axes)
   local kernel, strides, pads = perAxis(m, 'k', axes), perAxis(m, 'd', axes), perAxis(m, 'pad', axes .. axes, 0)
   for i = 1, m.ceil_mode and #axes or 0 do pads[#axes + i] = math.min(pads[i] + strides[i] - 1, kernel[i] - 1) end
   return {kernel_shape = kernel, strides = strides, pads = pads}
end

-- In ceil mode, a pooling with no padding keeps a last window that starts past the input, and so do cudnn's.
local function refuseEmptyWindows(m, x)
   local axes = windows.axes(m)
   local dropsThem = windows.nnMayDrop(m) and not windows.mayExceedNn(m)
   if not m.ceil_mode or m.dilationW or dropsThem or not x.tensor then return end
   for i, axis in ipairs(axes) do
      local count, notEmpty = windows.counts(m, axis, x.tensor:size(x.rank - #axes + i))
      if count > notEmpty then rules.refuse 'its last window starts past the input' end
   end
end

-- OpenCV 4 ignores a pooling's dilations. So along each axis in turn, this takes a slice for each place in the window.
local function maximaOfSlices(g, batch, attributes)
   local rank = #attributes.kernel_shape + 2
   for i, size in ipairs(attributes.kernel_shape) do
      local stride, dilation, padding = attributes.strides[i], attributes.dilations[i], attributes.pads[i]
      local span, slices = (size - 1) * dilation, {}
      local after = attributes.ceil_mode == 1 and math.min(padding + stride - 1, span) or padding
      local padded = g:pad(batch, rank, {[i + 2] = {padding, after}}, 'constant', -math.huge)
      for from = 0, span, dilation do
         local to = from < span and from - span or Graph.TO_THE_END
         table.insert(slices, g:op('Slice', {padded, g:ints{from}, g:ints{to}, g:ints{i + 1}, g:ints{stride}}))
      end
      batch = g:op('Max', slices)
   end
   return batch
end

local function maxPooling(axes)
   return function(g, m, x)
      refuseEmptyWindows(m, x)
      local attributes = window(m, axes)
      if m.dilationW then
         attributes.dilations, attributes.ceil_mode = perAxis(m, 'dilation', axes), m.ceil_mode and 1 or 0
         attributes.pads = perAxis(m, 'pad', axes .. axes, 0)
      end
      return batched(g, x, #axes + 2, function(batch)
         local maxima = g:op('MaxPool', {batch}, attributes)
         -- For an unpooling. By name, as a later module may overwrite the input.
         g.kept[m] = {batch = batch.name or batch, sizes = x:sizes(), maxima = maxima, attributes = attributes}
         local hasGaps = m.dilationW and math.max(unpack(attributes.dilations)) > 1
         return hasGaps and maximaOfSlices(g, batch, attributes) or maxima
      end)
   end
end

local function averagePooling(g, m, x, axes)
   refuseEmptyWindows(m, x)
   local attributes, margins = window(m, axes), {}
   local pads = attributes.pads
   -- Runtimes differ on count_include_pad too. Padding that counts becomes part of the input.
   for i = 1, m.count_include_pad ~= false and #axes or 0 do
      margins[i + 2], pads[i], pads[#axes + i] = {pads[i], pads[i]}, 0, pads[#axes + i] - pads[i]
   end
   return batched(g, x, #axes + 2, function(batch)
      return g:op('AveragePool', {g:pad(batch, #axes + 2, margins)}, attributes)
   end)
end

layer('SpatialMaxPooling SpatialDilatedMaxPooling', maxPooling 'HW')
layer('VolumetricMaxPooling VolumetricDilatedMaxPooling', maxPooling 'THW')
layer('VolumetricAveragePooling', function(g, m, x) return averagePooling(g, m, x, 'THW') end)
rules.composite('cudnn.VolumetricAveragePooling', function(g, m, x)
   local sizes, attributes = x:sizes(), window(m, 'THW')
   for i, size in ipairs(attributes.kernel_shape) do
      local padded = sizes[x.rank - 3 + i] + attributes.pads[i] + attributes.pads[3 + i]
      sizes[x.rank - 3 + i] = math.floor((padded - size) / attributes.strides[i]) + 1
   end
   return g:sized(averagePooling(g, m, x, 'THW'), sizes)
end)
layer('SpatialAveragePooling', function(g, m, x)
   local means = averagePooling(g, m, x, 'HW')
   return m.divide and means or g:op('Mul', {means, m.kW * m.kH})
end)

layer('TemporalMaxPooling', function(g, m, x)
   return rules.overTime(g, x, function(batch) return g:op('MaxPool', {batch}, window(m, 'W')) end)
end)

layer('TemporalDynamicKMaxPooling', function(g, _, x, y)
   local axis, count = x.rank - 2, g:ints{y:size(x.rank - 1)}
   local largest = g:secondOutput(g:op('TopK', {x, count}, {axis = axis}))
   local inOrder = g:op('TopK', {largest, count}, {axis = axis, largest = 0})
   g:secondOutput(inOrder) -- which ONNX requires
   return g:op('GatherElements', {x, inOrder}, {axis = axis})
end)

layer('FeatureLPPooling', function(g, m, x, y)
   local dim, powers, terms = m.batch_mode and 2 or 1, g:op('Pow', {x, m.power}), {}
   for offset = 0, m.width - 1 do
      local features = {}
      for i = 1, y:size(dim) do features[i] = (i - 1) * m.stride + offset end
      terms[offset + 1] = g:gather(powers, dim, features)
   end
   return g:op('Pow', {g:op('Sum', terms), 1 / m.power})
end)

--- Reduces windows of the last two dimensions, of which there are `counts[1]` by `counts[2]`. `bounds(i, size, count)`
-- gives those of the ith, as in Python's slices.
function rules.reduceWindows(g, operator, x, counts, bounds)
   local result = x
   for axis, count in ipairs(counts) do
      local dim, parts = x.rank - 2 + axis, {}
      for i = 1, count do
         -- Unless there is only one, the windows depend on the picture's size.
         local part = count == 1 and result or g:slice(result, dim, bounds(i, x:size(dim), count))
         parts[i] = g:op(operator, {part}, {axes = {dim - 1}})
      end
      result = count == 1 and parts[1] or g:op('Concat', parts, {axis = dim - 1})
   end
   return result
end

local function adaptive(operator)
   return function(g, _, x, y)
      return rules.reduceWindows(g, operator, x, {y:size(x.rank - 1), y:size(x.rank)}, function(i, size, count)
         return math.floor((i - 1) * size / count), math.ceil(i * size / count)
      end)
   end
end

layer('SpatialAdaptiveMaxPooling', adaptive 'ReduceMax')
layer('SpatialAdaptiveAveragePooling', adaptive 'ReduceMean')

local NEAREST = {mode = 'nearest', nearest_mode = 'floor', coordinate_transformation_mode = 'asymmetric'}
rules.NEAREST = NEAREST
local LINEAR = {mode = 'linear', coordinate_transformation_mode = 'align_corners'}

local function resize(g, m, x, y, rank, attributes)
   return batched(g, x, rank, function(batch)
      local scales, sizes = {1, 1}, {unpack(y:size():totable(), y:dim() - rank + 3)}
      if not m.scale_factor then
         local leading = x.rank == rank and g:sizes(x, 1, 2) or {1, x:size(1)}
         return g:op('Resize', {batch, '', '', g:list(leading, sizes)}, attributes)
      end
      for dim = 3, rank do scales[dim] = m.scale_factor end
      return g:op('Resize', {batch, '', g:floats(scales)}, attributes)
   end)
end

layer('SpatialUpSamplingNearest', function(g, m, x, y) return resize(g, m, x, y, 4, NEAREST) end)
layer('SpatialUpSamplingBilinear', function(g, m, x, y) return resize(g, m, x, y, 4, LINEAR) end)
layer('UpSampling', function(g, m, x, y)
   return resize(g, m, x, y, x.rank, m.mode == 'nearest' and NEAREST or LINEAR)
end)
