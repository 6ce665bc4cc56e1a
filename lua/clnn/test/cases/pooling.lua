local calls = require 'clnn.test.calls'

local direct, inputs, plain = calls.direct, calls.inputs, calls.plain

local INDEXED = plain('indices ...')

local function with(fields, name, ...)
   local arguments = {...}
   return function()
      local module = nn[name](unpack(arguments))
      for field, value in pairs(fields) do module[field] = value end
      return module
   end
end

local function fractional(name, input, sizes, outputs)
   local rank, batch = #sizes, #input == #sizes + 2 and input[1] or 1
   local samples = require 'clnn.test.values'.source(4)({batch, input[#input - rank], rank}, 0, 1)
   local arguments, settings = {}, {}
   for i = 1, rank do
      arguments[i], arguments[rank + i], settings[i], settings[rank + i] = sizes[i], outputs[i], outputs[i], sizes[i]
   end
   local description = direct(name, plain('... indices buffer', '... indices'), settings)
   local forward = description.forward
   function description.forward(THNN, self, ...)
      self.buffer = samples
      return forward(THNN, self, ...)
   end
   return {name = name .. '/' .. #input .. 'D', input = input, direct = description,
      build = with({randomSamples = samples, newRandomPool = true}, name, unpack(arguments))}
end

local function unpooled(prefix, ...)
   local window = {...}
   return function()
      local pooling = nn[prefix .. 'MaxPooling'](unpack(window))
      return nn.Sequential():add(pooling):add(nn[prefix .. 'MaxUnpooling'](pooling))
   end
end

local WINDOW, VOLUME = '2 3 2 2 3 2 0 0 0', '4 7 5 2 3 2 0 0 0'
local volumetricUnpooling = {
   forward = function(_, self, input)
      calls.invoke('VolumetricMaxPooling_updateOutput', 'input buffer indices ' .. WINDOW, self, {input = input})
      calls.invoke('VolumetricMaxUnpooling_updateOutput', 'buffer output indices ' .. VOLUME, self, {input = input})
   end,
   backward = function(_, self, input, gradOutput)
      local given = {input = input, gradOutput = gradOutput}
      calls.invoke('VolumetricMaxUnpooling_updateGradInput', 'buffer gradOutput buffer2 indices ' .. VOLUME,
         self, given)
      calls.invoke('VolumetricMaxPooling_updateGradInput', 'input buffer2 gradInput indices ' .. WINDOW, self, given)
   end,
}

local function featurePooling(variant, power, isBatch, sizes)
   local lists = {forward = 'input output ...', backward = 'gradOutput input output gradInput ...'}
   return {name = 'FeatureLPPooling/' .. variant, arguments = {3, 2, power, isBatch}, inputs = sizes, range = {0.2, 2},
      direct = direct('FeatureLPPooling', lists, {power, 3, 2, isBatch})}
end

return {
   {name = 'TemporalMaxPooling', arguments = {3, 2}, inputs = inputs(8, 3)},
   {name = 'SpatialMaxPooling', arguments = {3, 2, 2, 1, 1, 0}, inputs = inputs(2, 5, 8)},
   {name = 'SpatialMaxPooling/ceil', build = with({ceil_mode = true}, 'SpatialMaxPooling', 3, 3, 2, 2),
      inputs = {{2, 6, 7}, {1, 2, 2}}},
   {name = 'SpatialMaxPooling/last window dropped', input = {2, 5, 3},
      build = with({ceil_mode = true}, 'SpatialMaxPooling', 2, 2, 2, 2, 1, 1)},
   {name = 'SpatialDilatedMaxPooling', arguments = {3, 2, 2, 1, 1, 1, 2, 3}, inputs = inputs(2, 6, 8)},
   {name = 'SpatialAdaptiveMaxPooling', arguments = {3, 5}, inputs = {{2, 7, 8}, {2, 2, 3, 4}}},
   fractional('SpatialFractionalMaxPooling', {2, 9, 12}, {3, 2}, {5, 4}),
   fractional('SpatialFractionalMaxPooling', {2, 2, 20, 6}, {2, 3}, {1, 9}),
   {name = 'SpatialMaxUnpooling', build = unpooled('Spatial', 3, 2), inputs = inputs(2, 5, 7)},
   {name = 'VolumetricMaxPooling', arguments = {2, 3, 2, 1, 2, 3, 0, 1, 0}, inputs = inputs(2, 4, 5, 6)},
   {name = 'VolumetricDilatedMaxPooling', arguments = {2, 3, 2, 1, 2, 3, 0, 0, 0, 2, 1, 3}, inputs = inputs(2, 4, 7, 5),
      direct = direct('VolumetricDilatedMaxPooling', INDEXED, {2, 3, 2, 1, 2, 3, 0, 0, 0, 2, 1, 3, false})},
   fractional('VolumetricFractionalMaxPooling', {2, 6, 8, 7}, {2, 3, 2}, {4, 3, 2}),
   fractional('VolumetricFractionalMaxPooling', {2, 1, 5, 6, 7}, {3, 2, 2}, {2, 4, 3}),
   {name = 'VolumetricMaxUnpooling', build = unpooled('Volumetric', 2, 3, 2), direct = volumetricUnpooling,
      inputs = inputs(2, 4, 5, 7)},

   {name = 'SpatialAveragePooling', arguments = {3, 2, 2, 1, 1, 0}, inputs = inputs(2, 5, 8)},
   {name = 'SpatialAveragePooling/ceil', input = {2, 6, 8},
      build = with({ceil_mode = true}, 'SpatialAveragePooling', 3, 3, 2, 2, 1, 1)},
   {name = 'SpatialAveragePooling/padding not counted', input = {2, 6, 8},
      build = with({ceil_mode = true, count_include_pad = false}, 'SpatialAveragePooling', 3, 3, 2, 2, 1, 1)},
   {name = 'SpatialAveragePooling/whole planes', arguments = {4, 3}, inputs = inputs(2, 3, 4)},
   {name = 'SpatialAdaptiveAveragePooling', arguments = {3, 5}, inputs = {{2, 7, 8}, {2, 2, 3, 4}}},
   {name = 'VolumetricAveragePooling', arguments = {2, 3, 2, 1, 2, 3}, inputs = inputs(2, 4, 5, 6)},
   {name = 'VolumetricAveragePooling/padded', arguments = {2, 3, 2, 1, 2, 2, 1, 1, 0}, input = {2, 4, 5, 6}},

   {name = 'TemporalSubSampling', arguments = {4, 3, 2}, input = {8, 4},
      direct = direct('TemporalSubSampling', calls.learnt('... 4', '...', '...'), {3, 2}, {{4}, {4}})},
   {name = 'SpatialSubSampling', arguments = {3, 3, 2, 2, 1}, inputs = inputs(3, 5, 8),
      direct = direct('SpatialSubSampling', calls.learnt('...'), {3, 2, 2, 1}, {{3}, {3}})},
   featurePooling('single', 2, false, {{8}, {7, 2, 3}}),
   featurePooling('batch', 3, true, {{2, 8}, {2, 7, 2, 3}}),
   {name = 'SpatialCrossMapLRN', arguments = {5, 0.5, 0.75, 2}, inputs = {{2, 3, 2}, {2, 11, 2, 3}}},
}
