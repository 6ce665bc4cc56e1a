require('nn.support.planeDropout')('nn.VolumetricDropout', 3)
