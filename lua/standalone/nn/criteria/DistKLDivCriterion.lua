require('nn.support.kernel').criterion(torch.class('nn.DistKLDivCriterion', 'nn.Criterion'), 'DistKLDivCriterion')
