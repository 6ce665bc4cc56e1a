require('nn.support.likelihood')('SpatialClassNLLCriterion')
