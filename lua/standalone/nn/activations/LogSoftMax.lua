-- The logarithm of the softmax.

require('nn.support.kernel').layerWithOutput(torch.class('nn.LogSoftMax', 'nn.Module'), 'LogSoftMax')
