-- In training, zeroes whole channels of pictures.

require('nn.support.planeDropout')('nn.SpatialDropout', 2)
