-- The hyperbolic tangent.

require('nn.support.kernel').layerWithOutput(torch.class('nn.Tanh', 'nn.Module'), 'Tanh')
