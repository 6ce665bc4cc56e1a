-- 1 / (1 + e^-x).

require('nn.support.kernel').layerWithOutput(torch.class('nn.Sigmoid', 'nn.Module'), 'Sigmoid')
