require('nn.support.kernel').layerWithOutput(torch.class('nn.SpatialLogSoftMax', 'nn.Module'), 'LogSoftMax')
