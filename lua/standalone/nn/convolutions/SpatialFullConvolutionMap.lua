require('nn.support.connected')('SpatialFullConvolutionMap')
