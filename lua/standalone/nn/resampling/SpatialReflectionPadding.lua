-- Pads a picture with its mirror image.

require('nn.support.border')('nn.SpatialReflectionPadding', 'SpatialReflectionPadding')
