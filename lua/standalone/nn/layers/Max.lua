-- The maximum along a dimension.

require('nn.support.reduction').extremum(torch.class('nn.Max', 'nn.Module'), 'max')
