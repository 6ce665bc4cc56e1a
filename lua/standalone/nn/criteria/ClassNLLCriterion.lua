-- The negative log-likelihood, from log-probabilities and classes that count from 1.

local ClassNLLCriterion = require('nn.support.likelihood')('ClassNLLCriterion')

local initialize = ClassNLLCriterion.__init
function ClassNLLCriterion:__init(weights, sizeAverage, ignoreIndex)
   initialize(self, weights, sizeAverage)
   self.ignoreIndex = ignoreIndex or -100
end
