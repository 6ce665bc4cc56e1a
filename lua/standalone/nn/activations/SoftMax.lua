require('nn.support.kernel').layerWithOutput(torch.class('nn.SoftMax', 'nn.Module'), 'SoftMax')
