require('nn.support.planeDropout')('nn.SpatialDropout', 2)
