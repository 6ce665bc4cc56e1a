require('nn.support.kernel').criterion(torch.class('nn.MSECriterion', 'nn.Criterion'), 'MSECriterion')
