-- Turns each number from 1 to `outputSize` into a vector of zeros with a one at that place.

local common = require 'nn.support.common'

local OneHot, parent = torch.class('nn.OneHot', 'nn.Module')
common.scratch(OneHot, '_input')

function OneHot:__init(outputSize)
   parent.__init(self)
   self.outputSize = outputSize
end

function OneHot:updateOutput(input)
   local size = type(input) == 'number' and {} or input:size():totable()
   table.insert(size, self.outputSize)
   local places = common.indices(self, '_input', input, self.output):contiguous():view(-1, 1)
   self.output:resize(torch.LongStorage(size)):zero():view(-1, self.outputSize):scatter(2, places, 1)
   return self.output
end

function OneHot:updateGradInput(input)
   return type(input) == 'number' and 0 or self.gradInput:resize(input:size()):zero()
end
