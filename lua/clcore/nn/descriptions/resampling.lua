-- The poolings, the enlargements and the paddings.

local pooling = require 'clcore.nn.methods.pooling'

local PARAMETERS = 'weight bias gradWeight gradBias '
local WINDOW = 'kW kH dW dH padW padH '
-- What an unpooling needs to know.
local MAXIMA = 'indices itime iheight iwidth kT '
local VOLUME_WINDOW = 'kT kW kH dT dW dH padT padW padH '
local BORDER = 'pad_l pad_r pad_t pad_b'
local LATER_WINDOW = {padW = 0, padH = 0, ceil_mode = false}
local LATER_VOLUME_WINDOW = {padT = 0, padW = 0, padH = 0, ceil_mode = false}

-- Some were saved with a kernel for each plane, of which nn read only as many numbers as there are planes.
local function keepOneWeightEach(module)
   local weight = module.weight
   if weight:dim() > 1 then module.weight = weight:contiguous():view(-1):sub(1, module.nInputPlane):clone() end
end

return {
   SpatialMaxPooling = {
      replay = WINDOW .. MAXIMA .. 'ceil_mode',
      methods = pooling.maximum('SpatialMaxPooling', WINDOW .. 'ceil_mode'),
      leftovers = 'indices',
      laterFields = LATER_WINDOW,
      cudnn = LATER_WINDOW,
   },
   SpatialDilatedMaxPooling = {
      replay = 'dilationW dilationH',
      methods = pooling.maximum('SpatialDilatedMaxPooling', WINDOW .. 'dilationW dilationH ceil_mode'),
      leftovers = 'indices',
   },
   SpatialAdaptiveMaxPooling = {
      replay = MAXIMA .. 'W H',
      methods = pooling.maximum('SpatialAdaptiveMaxPooling', 'W H', ''),
      leftovers = 'indices',
   },
   TemporalMaxPooling = {
      replay = MAXIMA .. 'kW dW',
      methods = pooling.maximum('TemporalMaxPooling', 'kW dW'),
      leftovers = 'indices',
   },
   VolumetricMaxPooling = {
      replay = VOLUME_WINDOW .. MAXIMA .. 'ceil_mode',
      methods = pooling.maximum('VolumetricMaxPooling', VOLUME_WINDOW .. 'ceil_mode'),
      leftovers = 'indices',
      laterFields = LATER_VOLUME_WINDOW,
      cudnn = LATER_VOLUME_WINDOW,
   },
   VolumetricDilatedMaxPooling = {
      replay = 'dilationT dilationW dilationH',
      methods = pooling.maximum('VolumetricDilatedMaxPooling',
         VOLUME_WINDOW .. 'dilationT dilationW dilationH ceil_mode'),
      leftovers = 'indices',
   },
   TemporalDynamicKMaxPooling = {replay = 'minK factor indices', leftovers = ''},
   -- These two draw from the host's generator.
   SpatialFractionalMaxPooling = {
      methods = pooling.fractional('SpatialFractionalMaxPooling', 'WH', 'HW'),
      indices = 'indices',
   },
   VolumetricFractionalMaxPooling = {
      methods = pooling.fractional('VolumetricFractionalMaxPooling', 'TWH', 'HWT'),
      indices = 'indices',
   },
   SpatialMaxUnpooling = {replay = 'pooling indices oheight owidth', helpers = 'setParams'},
   VolumetricMaxUnpooling = {
      replay = 'pooling indices otime oheight owidth dT dW dH padT padW padH',
      helpers = 'setParams',
   },

   SpatialAveragePooling = {
      replay = WINDOW .. 'ceil_mode count_include_pad divide',
      laterFields = {padW = 0, padH = 0, ceil_mode = false, count_include_pad = true},
      cudnn = {padW = 0, padH = 0, ceil_mode = false, count_include_pad = true, divide = true},
   },
   SpatialAdaptiveAveragePooling = {replay = 'W H'},
   VolumetricAveragePooling = {
      replay = 'kT kW kH dT dW dH',
      cudnn = {padT = 0, padW = 0, padH = 0, ceil_mode = false, count_include_pad = true},
   },
   SpatialLPPooling = {replay = ''},
   FeatureLPPooling = {replay = 'power width stride batch_mode'},
   SpatialSubSampling = {replay = PARAMETERS .. 'kW kH dW dH', upgrade = keepOneWeightEach},
   TemporalSubSampling = {replay = PARAMETERS .. 'kW dW inputFrameSize'},

   SpatialUpSamplingNearest = {replay = 'scale_factor inputSize outputSize'},
   SpatialUpSamplingBilinear = {
      replay = 'scale_factor oheight owidth inputSize outputSize _input _gradOutput',
      helpers = 'setSize',
   },
   UpSampling = {replay = 'mode scale_factor odepth oheight owidth inputSize outputSize', helpers = 'setSize'},

   SpatialZeroPadding = {replay = BORDER, integers = 'kept'},
   SpatialReflectionPadding = {replay = BORDER},
   SpatialReplicationPadding = {replay = BORDER},
   VolumetricReplicationPadding = {replay = 'pleft pright ptop pbottom pfront pback'},
}
