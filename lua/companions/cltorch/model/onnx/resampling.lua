-- The poolings and upsamplings.

require 'cltorch.model.onnx.convolutions'
local rules = require 'cltorch.model.onnx.rules'

local layer, batched, perAxis = rules.layer, rules.batched, rules.perAxis

-- Runtimes differ on ceil_mode. More padding at the end has the same effect, and by staying below the window's size
-- it drops a last window that would start in the padding, as Torch does.
local function window(m, axes)
   local kernel, strides, pads = perAxis(m, 'k', axes), perAxis(m, 'd', axes), perAxis(m, 'pad', axes .. axes, 0)
   for i = 1, m.ceil_mode and #axes or 0 do pads[#axes + i] = math.min(pads[i] + strides[i] - 1, kernel[i] - 1) end
   return {kernel_shape = kernel, strides = strides, pads = pads}
end

local function maxPooling(axes)
   return function(g, m, x)
      local attributes = window(m, axes)
      if m.dilationW then
         attributes.dilations, attributes.ceil_mode = perAxis(m, 'dilation', axes), m.ceil_mode and 1 or 0
         attributes.pads = perAxis(m, 'pad', axes .. axes, 0)
      end
      return batched(g, x, #axes + 2, function(batch) return g:op('MaxPool', {batch}, attributes) end)
   end
end

local function averagePooling(g, m, x, axes)
   local attributes, margins = window(m, axes), {}
   local pads, countsPadding = attributes.pads, m.count_include_pad ~= false
   if countsPadding and m.ceil_mode then
      -- The module's own padding counts and the rest does not, so the first becomes part of the input.
      for i = 1, #axes do
         margins[i + 2], pads[i], pads[#axes + i] = {pads[i], pads[i]}, 0, pads[#axes + i] - pads[i]
      end
   end
   attributes.count_include_pad = countsPadding and not m.ceil_mode and 1 or 0
   return batched(g, x, #axes + 2, function(batch)
      return g:op('AveragePool', {g:pad(batch, #axes + 2, margins)}, attributes)
   end)
end

layer('SpatialMaxPooling SpatialDilatedMaxPooling', maxPooling 'HW')
layer('VolumetricMaxPooling VolumetricDilatedMaxPooling', maxPooling 'THW')
layer('VolumetricAveragePooling', function(g, m, x) return averagePooling(g, m, x, 'THW') end)
layer('SpatialAveragePooling', function(g, m, x)
   local means = averagePooling(g, m, x, 'HW')
   return m.divide and means or g:op('Mul', {means, m.kW * m.kH})
end)

layer('TemporalMaxPooling', function(g, m, x)
   return rules.overTime(g, x, function(batch) return g:op('MaxPool', {batch}, window(m, 'W')) end)
end)

-- Unless there is only one, the windows depend on the picture's size.
local function adaptive(operator)
   return function(g, _, x, y)
      local result = x
      for dim = x.rank - 1, x.rank do
         local size, count, parts = x:size(dim), y:size(dim), {}
         for i = 1, count do
            local part = count == 1 and result
               or g:slice(result, dim, math.floor((i - 1) * size / count), math.ceil(i * size / count))
            parts[i] = g:op(operator, {part}, {axes = {dim - 1}})
         end
         result = count == 1 and parts[1] or g:op('Concat', parts, {axis = dim - 1})
      end
      return result
   end
end

layer('SpatialAdaptiveMaxPooling', adaptive 'ReduceMax')
layer('SpatialAdaptiveAveragePooling', adaptive 'ReduceMean')

local NEAREST = {mode = 'nearest', nearest_mode = 'floor', coordinate_transformation_mode = 'asymmetric'}
local LINEAR = {mode = 'linear', coordinate_transformation_mode = 'align_corners'}

local function resize(g, m, x, y, rank, attributes)
   return batched(g, x, rank, function(batch)
      local scales, sizes = {1, 1}, {unpack(y:size():totable(), y:dim() - rank + 3)}
      if not m.scale_factor then
         return g:op('Resize', {batch, '', '', g:list(g:sizes(batch, 1, 2), sizes)}, attributes)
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
