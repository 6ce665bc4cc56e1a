-- The transposed form of SpatialConvolutionMap.

require('nn.support.connected')('SpatialFullConvolutionMap')
