-- Turns the fields of cudnn's modules into those of nn's.

local descriptions = require 'clcore.nn.descriptions'
local parameters = require 'companions.cudnn.recurrent.parameters'
local windows = require 'companions.cudnn.windows'

local cudnn = {RECURRENT_CLASSES = 'cudnn.RNN cudnn.RNNReLU cudnn.RNNTanh cudnn.LSTM cudnn.GRU cudnn.BLSTM cudnn.BGRU'}

function cudnn.isRecurrent(className)
   return (' ' .. cudnn.RECURRENT_CLASSES .. ' '):find(' ' .. className .. ' ', 1, true) ~= nil
end

--- For each layer of a recurrent module, its one or two directions. Each has views of the module's one vector: the
-- matrices `input` and `state`, with a row for each unit of each gate, and `inputBias` and `stateBias`.
-- Where the layer `skipsInput`, `input` is made of identities, which are no weights.
function cudnn.recurrentLayers(module)
   local layers = {}
   -- A layer in a file of format 2 has no `datatype`, and has matrices for its input whatever its inputMode says.
   local settings = module.datatype and module or setmetatable({inputMode = 'CUDNN_LINEAR_INPUT'}, {__index = module})
   for index, block in ipairs(parameters.split(settings, module.weight)) do
      local layer = math.ceil(index / module.numDirections)
      local identities = not block.weight[1]
         and torch.eye(module.hiddenSize):repeatTensor(#parameters.GATES[module.mode], 1)
      layers[layer] = layers[layer] or {}
      table.insert(layers[layer], {
         input = block.weight[1] or identities, state = block.weight[2], skipsInput = not block.weight[1],
         inputBias = block.bias[1]:view(-1), stateBias = block.bias[2]:view(-1),
      })
   end
   return layers
end

-- What only cuDNN reads.
local DROPPED = {
   'iSize', 'input_offset', 'output_offset', 'weight_offset', 'bias_offset', 'input_slice', 'output_slice',
   'extraBuffer', 'extraBufferSizeInBytes', 'autotunerHash', 'autotunerCache', 'fastest_mode', 'workspace_limit',
   'convDescData', 'pad', 'stride', 'buffer', '_input', '_gradOutput',
}

-- Whether nn's class of the same name would compute something else, in a Torch7 without clnn.
local DIFFERS = {
   SoftMax = function(fields) return fields.overSample ~= false end,
   LogSoftMax = function(fields) return fields.overSample ~= false end,
   TemporalConvolution = function() return true end,
}
setmetatable(DIFFERS, {__index = windows.differsFromNn})

-- A program may change two settings of a softmax. The plain ones always set their mode, and LogSoftMax its algorithm.
local function softmaxName(name, fields)
   if name:find '^Volumetric' then return name end
   local isSpatial = name:find '^Spatial' and fields.mode ~= 'CUDNN_SOFTMAX_MODE_INSTANCE'
   local isLog = name:find 'Log' or fields.algorithm == 'CUDNN_SOFTMAX_LOG'
   return (isSpatial and 'Spatial' or '') .. (isLog and 'LogSoftMax' or 'SoftMax')
end

--- cudnn.convert may leave an object in place of `true` in these flags, which keeps stock Torch7 from loading them.
function cudnn.simplifyFlags(fields)
   for _, flag in ipairs{'overSample', 'measuresAlone'} do
      if fields[flag] then fields[flag] = true end
   end
end

--- Says whether a module is cudnn's, or is a softmax that cudnn.convert has left computing as cudnn's does.
function cudnn.isCudnns(className, fields)
   return className:find '^cudnn%.' or fields.overSample and className:find '^nn%.%a*SoftMax$'
end

--- Changes `fields` in place, and gives the class and version for them: nn's, unless that would compute something else.
function cudnn.translate(className, fields, version)
   if cudnn.isRecurrent(className) then return className, version end
   local name = className:match '%.(.*)'
   if name:find 'SoftMax$' then name = softmaxName(name, fields) end
   if fields.mode == 'CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING' then fields.count_include_pad = false end
   if name == 'SpatialCrossMapLRN' then fields.k, fields.K = fields.K or fields.k, nil end
   local iSize = name:find 'Pooling$' and windows.mayExceedNn(fields) and fields.iSize or nil
   for _, field in ipairs(DROPPED) do fields[field] = nil end
   fields.iSize = iSize
   for field, value in pairs(fields) do
      if type(value) == 'string' and value:find '^CUDNN_' or tostring(field):find 'Desc$' then fields[field] = nil end
   end

   local defaults = descriptions[name] and descriptions[name].cudnn
   for field, value in pairs(defaults or {}) do
      if fields[field] == nil then fields[field] = value end
   end
   if not defaults or (fields.groups or 1) ~= 1 or DIFFERS[name] and DIFFERS[name](fields) then
      return 'cudnn.' .. name, version
   end
   fields.groups = nil
   -- An early cudnn kept the variance under the name running_std, which meant something else to nn.
   fields.running_var, fields.running_std = fields.running_var or fields.running_std, nil
   return 'nn.' .. name, name:find 'BatchNormalization' and 2 or 1
end

return cudnn
