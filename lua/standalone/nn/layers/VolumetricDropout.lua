-- In training, zeroes whole channels of volumes.

require('nn.support.planeDropout')('nn.VolumetricDropout', 3)
