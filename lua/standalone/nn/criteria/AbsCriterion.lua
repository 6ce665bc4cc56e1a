require('nn.support.kernel').criterion(torch.class('nn.AbsCriterion', 'nn.Criterion'), 'AbsCriterion')
