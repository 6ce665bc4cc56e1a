require('nn.support.kernel').criterion(torch.class('nn.SoftMarginCriterion', 'nn.Criterion'), 'SoftMarginCriterion')
