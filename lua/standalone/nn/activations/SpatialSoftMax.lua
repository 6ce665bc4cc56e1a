require('nn.support.kernel').layerWithOutput(torch.class('nn.SpatialSoftMax', 'nn.Module'), 'SoftMax')
