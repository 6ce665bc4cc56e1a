require('nn.support.kernel').criterion(torch.class('nn.SmoothL1Criterion', 'nn.Criterion'), 'SmoothL1Criterion')
