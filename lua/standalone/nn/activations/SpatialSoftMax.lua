-- The softmax over the channels of each pixel.

require('nn.support.kernel').layerWithOutput(torch.class('nn.SpatialSoftMax', 'nn.Module'), 'SoftMax')
