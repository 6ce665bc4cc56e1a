require('nn.support.border')('nn.SpatialReplicationPadding', 'SpatialReplicationPadding')
