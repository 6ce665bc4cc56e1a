-- The Kullback-Leibler divergence, from log-probabilities and a target of probabilities.

local kernel = require 'nn.support.kernel'

local DistKLDivCriterion = torch.class('nn.DistKLDivCriterion', 'nn.Criterion')
DistKLDivCriterion.__init = kernel.alwaysAverage
kernel.criterion(DistKLDivCriterion, 'DistKLDivCriterion')
