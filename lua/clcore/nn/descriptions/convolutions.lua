-- The convolutions.

local PARAMETERS = 'weight bias gradWeight gradBias '
-- The nn of 2016 keeps contiguous copies in `_input` and `_gradOutput`.
local PLANES = PARAMETERS .. 'nInputPlane nOutputPlane finput fgradInput _input _gradOutput '
local SPATIAL = PLANES .. 'kW kH dW dH padW padH '
local VOLUMETRIC = SPATIAL .. 'kT dT padT '
local CONNECTED = {replay = PARAMETERS .. 'connTable nInputPlane nOutputPlane dW dH', indices = 'connTable'}

local function padding(module) return module.padding or 0 end
local function dropPadding(module) module.padding = nil end
local LATER_GEOMETRY = {dW = 1, dH = 1, padW = padding, padH = padding}

local function turnFullWeight(module)
   if not module.pT then return end
   module.padT, module.padW, module.padH = module.pT, module.pW, module.pH
   module.pT, module.pW, module.pH = nil, nil, nil
   -- The output planes came first.
   for _, name in ipairs{'weight', 'gradWeight'} do
      module[name] = module[name] and module[name]:transpose(1, 2):contiguous()
   end
end

-- Torch7's host code leaves the input's columns in `finput`, and the device leaves nothing.
return {
   SpatialConvolution = {
      replay = SPATIAL .. 'padding',
      leftovers = 'finput',
      laterFields = LATER_GEOMETRY,
      upgrade = dropPadding,
      cudnn = {padW = 0, padH = 0},
   },
   SpatialConvolutionMM = {
      replay = SPATIAL .. 'padding',
      leftovers = 'finput',
      laterFields = LATER_GEOMETRY,
      upgrade = dropPadding,
   },
   SpatialDilatedConvolution = {replay = 'dilationW dilationH', cudnn = {}},
   SpatialFullConvolution = {
      replay = SPATIAL .. 'adjW adjH zeroScalar ones',
      helpers = 'backCompatibility',
      laterFields = {padW = 0, padH = 0, adjW = 0, adjH = 0},
      cudnn = {adjW = 0, adjH = 0},
   },
   SpatialDepthWiseConvolution = {replay = SPATIAL .. 'padding', leftovers = 'finput'},
   SpatialConvolutionLocal = {replay = SPATIAL .. 'iW iH oW oH', leftovers = 'finput'},
   SpatialConvolutionMap = CONNECTED,
   SpatialFullConvolutionMap = CONNECTED,
   TemporalConvolution = {replay = PARAMETERS .. 'inputFrameSize outputFrameSize kW dW', cudnn = {padH = 0}},
   TemporalConvolution2 = {replay = PARAMETERS .. 'sconv'},
   TemporalRowConvolution = {replay = PARAMETERS .. 'kW dW featFirst finput fgradInput', leftovers = 'finput'},
   VolumetricConvolution = {
      replay = VOLUMETRIC,
      leftovers = 'finput',
      laterFields = {padT = 0, padW = 0, padH = 0},
      cudnn = {},
   },
   VolumetricDilatedConvolution = {replay = 'dilationT dilationW dilationH', cudnn = {}},
   VolumetricFullConvolution = {
      replay = VOLUMETRIC .. 'adjT adjW adjH pT pW pH zeroScalar ones',
      helpers = 'backCompatibility',
      laterFields = {padT = 0, padW = 0, padH = 0, adjT = 0, adjW = 0, adjH = 0},
      upgrade = turnFullWeight,
      cudnn = {adjT = 0, adjW = 0, adjH = 0},
   },
}
