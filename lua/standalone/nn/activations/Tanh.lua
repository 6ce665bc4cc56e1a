require('nn.support.kernel').layerWithOutput(torch.class('nn.Tanh', 'nn.Module'), 'Tanh')
