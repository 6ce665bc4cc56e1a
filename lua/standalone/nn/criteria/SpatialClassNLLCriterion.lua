-- ClassNLLCriterion for each pixel.

require('nn.support.likelihood')('SpatialClassNLLCriterion')
