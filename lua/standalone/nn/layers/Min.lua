-- The minimum along a dimension.

require('nn.support.reduction').extremum(torch.class('nn.Min', 'nn.Module'), 'min')
