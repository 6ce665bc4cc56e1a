require('nn.support.border')('nn.SpatialReflectionPadding', 'SpatialReflectionPadding')
