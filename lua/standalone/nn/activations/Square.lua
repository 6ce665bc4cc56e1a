-- x^2.

require('nn.support.kernel').layer(torch.class('nn.Square', 'nn.Module'), 'Square')
