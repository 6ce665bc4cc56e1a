-- Pads a picture by repeating its edges.

require('nn.support.border')('nn.SpatialReplicationPadding', 'SpatialReplicationPadding')
