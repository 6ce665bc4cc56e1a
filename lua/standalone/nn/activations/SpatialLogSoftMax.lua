-- The logarithm of SpatialSoftMax.

require('nn.support.kernel').layerWithOutput(torch.class('nn.SpatialLogSoftMax', 'nn.Module'), 'LogSoftMax')
