-- The mean absolute error.

local kernel = require 'nn.support.kernel'

local AbsCriterion = torch.class('nn.AbsCriterion', 'nn.Criterion')
AbsCriterion.__init = kernel.takeSizeAverage
kernel.criterion(AbsCriterion, 'AbsCriterion')
