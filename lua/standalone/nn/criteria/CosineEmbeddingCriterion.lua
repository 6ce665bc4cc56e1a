-- Its input is a pair of vectors or of matrices, whose distance is 1 less their cosine. The margin is one of cosines.

local cosine = require 'nn.support.cosine'
local hinge = require 'nn.support.hinge'

local CosineEmbeddingCriterion, parent = torch.class('nn.CosineEmbeddingCriterion', 'nn.Criterion')

function CosineEmbeddingCriterion:__init(margin)
   parent.__init(self)
   self.margin, self.sizeAverage, self.gradInput = margin or 0, true, {torch.Tensor(), torch.Tensor()}
end

local function distances(input)
   return cosine.values(input[1].new(), input):mul(-1):add(1)
end

require('nn.support.labelled')(CosineEmbeddingCriterion, {
   count = function(input) return input[1]:dim() == 1 and 1 or input[1]:size(1) end,
   losses = function(self, input, labels) return hinge.losses(distances(input), labels, 1 - self.margin) end,
   gradients = function(self, input, labels, factor)
      local values = distances(input)
      local slopes = hinge.slopes(values, labels, 1 - self.margin):mul(-factor)
      -- A pair right at the margin has no gradient.
      cosine.gradients(self.gradInput, input, slopes:maskedFill(hinge.losses(values, labels, 1 - self.margin):le(0), 0))
   end,
})
