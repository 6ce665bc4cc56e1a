-- The Lua half of the layers that have a geometry.

require 'clnn.spatial.pooling'
require 'clnn.spatial.SpatialCrossMapLRN'
require 'clnn.spatial.TemporalConvolution2'
require 'clnn.spatial.legacy'
