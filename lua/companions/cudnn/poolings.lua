-- The poolings. Unlike nn's, an average pooling steps by its window unless it is told otherwise.

local classes = require 'companions.cudnn.classes'

local function define(name, defaults)
   defaults.padW, defaults.padH, defaults.ceil_mode = 0, 0, false
   local class, parent = classes.define(name, defaults)
   classes.ignore(class, 'resetPoolDescriptors', 'createIODescriptors', 'clearDesc')
   return class, parent
end

define('SpatialMaxPooling', {})
define('VolumetricMaxPooling', {padT = 0})

local SpatialAverage, spatialParent = define('SpatialAveragePooling', {count_include_pad = true, divide = true})

function SpatialAverage:__init(kW, kH, dW, dH, padW, padH)
   spatialParent.__init(self, kW, kH, dW or kW, dH or kH, padW, padH)
end

local VolumetricAverage, volumetricParent = define('VolumetricAveragePooling', {padT = 0, count_include_pad = true})

function VolumetricAverage:__init(kT, kW, kH, dT, dW, dH, padT, padW, padH)
   volumetricParent.__init(self, kT, kW, kH, dT or kT, dW or kW, dH or kH, padT, padW, padH)
end
