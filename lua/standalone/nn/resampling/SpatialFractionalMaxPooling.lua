require('nn.support.fractional')('SpatialFractionalMaxPooling', 'WH', 'HW')
