-- The builder of each type of layer.
--
-- A builder takes a layer of the definition, with these as well: `backend`, which is nn or cudnn; `rank`, of its first
-- input and counting the batch, or nil if that is a data layer's and may be any; `mayOverwrite` that input;
-- `blob(i [, count])` and `blobSize(i)`; `report(weight)`.
-- It gives a module, the rank of its output if that differs, and a module that must come first if there is one.

local modules = require 'companions.loadcaffe.modules'
local settings = require 'companions.loadcaffe.settings'

local fail, filled, pair, sequence = settings.fail, settings.filled, settings.pair, settings.sequence

local layers = setmetatable({}, {__index = require 'companions.loadcaffe.learned'})

function layers.Sigmoid(layer) return layer.backend.Sigmoid() end
function layers.TanH(layer) return layer.backend.Tanh() end
function layers.AbsVal() return nn.Abs() end
function layers.BNLL() return nn.SoftPlus() end
function layers.ELU(layer) return nn.ELU(layer.message:part('elu_param'):one('alpha', 1)) end
function layers.Dropout(layer) return nn.Dropout(layer.message:part('dropout_param'):one('dropout_ratio', 0.5)) end

function layers.ReLU(layer)
   local slope = layer.message:part('relu_param'):one('negative_slope', 0)
   return slope == 0 and layer.backend.ReLU(layer.mayOverwrite) or nn.LeakyReLU(slope)
end

local function affine(message)
   return sequence(nn.MulConstant(message:one('scale', 1)), nn.AddConstant(message:one('shift', 0)))
end

local function logOfBase(message)
   local base = message:one('base', -1)
   return base == -1 and 1 or math.log(base)
end

function layers.Power(layer)
   local message = layer.message:part 'power_param'
   local power = message:one('power', 1)
   return power == 1 and affine(message) or affine(message):add(nn.Power(power))
end

function layers.Exp(layer)
   local message = layer.message:part 'exp_param'
   return affine(message):add(nn.MulConstant(logOfBase(message))):add(nn.Exp())
end

function layers.Log(layer)
   local message = layer.message:part 'log_param'
   return affine(message):add(nn.Log()):add(nn.MulConstant(1 / logOfBase(message)))
end

function layers.Softmax(layer)
   if settings.axis(layer.message:part 'softmax_param', layer.rank, 1) ~= 1 then
      fail 'only a softmax over the channels is supported'
   end
   return layer.rank == 2 and layer.backend.SoftMax() or modules.forRank(layer.rank, layer.backend.SpatialSoftMax())
end

function layers.Pooling(layer)
   local message = layer.message:part 'pooling_param'
   local method = message:one('pool', 'MAX')
   local kind = ({MAX = 'Max', AVE = 'Average'})[method] or fail('pool: %s is not supported', method)
   if message:one('global_pooling', false) then return nn['SpatialAdaptive' .. kind .. 'Pooling'](1, 1) end
   local kW, kH = pair(message, 'kernel_size', 'kernel')
   local dW, dH = pair(message, 'stride', 'stride', 1)
   local module = layer.backend['Spatial' .. kind .. 'Pooling'](kW, kH, dW, dH, pair(message, 'pad', 'pad', 0))
   if message:one('round_mode', 'CEIL') == 'CEIL' and message:one('ceil_mode', true) then module:ceil() end
   -- Caffe drops a last window that starts past the input, as nn does, and as cudnn's class does without this field.
   module.iSize = nil
   return module
end

function layers.LRN(layer)
   local message = layer.message:part 'lrn_param'
   local size, alpha, beta = message:one('local_size', 5), message:one('alpha', 1), message:one('beta', 0.75)
   if message:one('norm_region', 'ACROSS_CHANNELS') == 'ACROSS_CHANNELS' then
      return layer.backend.SpatialCrossMapLRN(size, alpha, beta, message:one('k', 1))
   end
   local pad = (size - 1) / 2
   local factor = sequence(nn.Square(), nn.SpatialAveragePooling(size, size, 1, 1, pad, pad), nn.MulConstant(alpha),
      nn.AddConstant(1), nn.Power(-beta))
   return sequence(filled(nn.ConcatTable(), nn.Identity(), factor), nn.CMulTable())
end

function layers.Eltwise(layer)
   local message = layer.message:part 'eltwise_param'
   local operation = message:one('operation', 'SUM')
   local combine = nn[({SUM = 'CAddTable', PROD = 'CMulTable', MAX = 'CMaxTable'})[operation]
      or fail('operation: %s is not supported', operation)]()
   if #message:all 'coeff' == 0 then return combine end
   local terms = nn.ParallelTable()
   for _, coefficient in ipairs(message:all 'coeff') do terms:add(nn.MulConstant(coefficient)) end
   return sequence(terms, combine)
end

function layers.Concat(layer)
   if #layer.bottoms == 1 then return nn.Identity() end
   local axis = settings.axis(layer.message:part 'concat_param', layer.rank, 1, 'concat_dim')
   if axis == 0 or not layer.rank then return nn.JoinTable(axis < 0 and axis or axis + 1) end
   return nn.JoinTable(axis, layer.rank - 1)
end

function layers.Slice(layer)
   local message = layer.message:part 'slice_param'
   local axis = settings.axis(message, layer.rank, 1, 'slice_dim')
   -- Counting from the end allows for a sample without a batch.
   local dim = axis < 0 and axis or axis + 1
   if layer.rank then dim = axis - layer.rank end
   local points, slices = message:all 'slice_point', nn.ConcatTable()
   if #points == 0 then return modules.Chunks(dim, #layer.tops) end
   if #points ~= #layer.tops - 1 then fail 'it needs one slice_point fewer than it has tops' end
   for i = 1, #layer.tops do
      local start = points[i - 1] or 0
      slices:add(nn.Narrow(dim, start + 1, points[i] and points[i] - start or -1))
   end
   return slices
end

function layers.Flatten(layer)
   local message = layer.message:part 'flatten_param'
   settings.demand(message, 'axis', 1)
   settings.demand(message, 'end_axis', -1)
   if not layer.rank then return modules.Reshape{0, -1}, 2 end
   return sequence(nn.Contiguous(), nn.View(-1):setNumInputDims(layer.rank - 1)), 2
end

function layers.Reshape(layer)
   local message = layer.message:part 'reshape_param'
   settings.demand(message, 'axis', 0)
   settings.demand(message, 'num_axes', -1)
   local sizes = message:part('shape'):all 'dim'
   return modules.Reshape(sizes), #sizes
end

function layers.Crop(layer)
   local message = layer.message:part 'crop_param'
   local given, offsets = message:all 'offset', {}
   local rank = layer.rank or 4
   for i = 1, rank - settings.axis(message, rank, 2) do offsets[i] = given[i] or given[1] or 0 end
   return modules.Crop(offsets)
end

-- From the fork of Caffe that waifu2x's models are for: takes so much off both ends of each axis.
function layers.CropCenter(layer)
   local crops = sequence(nn.Identity(), nn.Contiguous())
   for axis, size in ipairs(layer.message:part('crop_center_param'):all 'crop_size') do
      if size > 0 then crops:insert(nn.Narrow(axis - 1 - layer.rank, size + 1, -size - 1), 2) end
   end
   return crops
end

-- From the fork for squeeze-and-excitation networks: a * x + y, with an `a` for each channel.
function layers.Axpy()
   local product = sequence(filled(nn.ConcatTable(), nn.SelectTable(2), nn.SelectTable(1)), modules.Scale())
   return sequence(filled(nn.ConcatTable(), product, nn.SelectTable(3)), nn.CAddTable()), 4
end

return layers
