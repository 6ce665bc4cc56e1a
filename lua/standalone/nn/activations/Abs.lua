-- The absolute value.

require('nn.support.kernel').layer(torch.class('nn.Abs', 'nn.Module'), 'Abs')
