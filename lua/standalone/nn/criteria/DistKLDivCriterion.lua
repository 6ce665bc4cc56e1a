local kernel = require 'nn.support.kernel'

local DistKLDivCriterion = torch.class('nn.DistKLDivCriterion', 'nn.Criterion')
DistKLDivCriterion.__init = kernel.alwaysAverage
kernel.criterion(DistKLDivCriterion, 'DistKLDivCriterion')
