-- The p-norm of the difference between two vectors, or between the rows of two matrices.

local common = require 'nn.support.common'

local PairwiseDistance, parent = torch.class('nn.PairwiseDistance', 'nn.Module')

-- Added to a distance before dividing by it.
local EPSILON = 1e-6

function PairwiseDistance:__init(p)
   parent.__init(self)
   self.norm, self.diff, self.gradInput = p or 2, torch.Tensor(), {}
end

local function difference(self, input)
   if input[1]:dim() > 2 then common.fail(self, 'expected vectors or matrices, got %s', common.sizeText(input[1])) end
   return common.rows(self.diff:add(input[1], -1, input[2]))
end

function PairwiseDistance:updateOutput(input)
   local rows = difference(self, input)
   return self.output:sum(rows:abs():pow(self.norm), 2):pow(1 / self.norm):resize(rows:size(1))
end

function PairwiseDistance:updateGradInput(input, gradOutput)
   local rows, power = difference(self, input), self.norm - 1
   local slopes = torch.add(self.output, EPSILON):pow(-power):cmul(gradOutput)
   local first = common.signs(common.slot(self.gradInput, 1, rows), rows)
   first:cmul(rows:abs():pow(power)):cmul(common.repeated(slopes, 2, rows:size())):resizeAs(input[1])
   common.slot(self.gradInput, 2, rows):mul(first, -1)
   return self.gradInput
end

function PairwiseDistance:clearState()
   return parent.clearState(nn.utils.clear(self, 'diff'))
end
