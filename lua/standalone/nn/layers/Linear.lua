-- y = W x + b, for a vector or for each row of a matrix.

local common = require 'nn.support.common'

local Linear, parent = torch.class('nn.Linear', 'nn.Module')
Linear.noBias = common.noBias
common.scratch(Linear, 'addBuffer')

function Linear:__init(inputSize, outputSize, bias)
   parent.__init(self)
   if not (inputSize and outputSize) then common.fail(self, 'needs the sizes of the input and the output') end
   common.allocate(self, {outputSize, inputSize}, bias ~= false and {outputSize})
   self:reset()
end

function Linear:reset(stdv)
   return common.resetUniform(self, self.weight:size(2), stdv)
end

-- A one for each row of the batch. Subclasses that were written for Torch7 use it to add and sum the bias.
function Linear:updateAddBuffer(input)
   local ones, rows = common.slot(self, 'addBuffer', input), input:size(1)
   if ones:nElement() ~= rows then ones:resize(rows):fill(1) end
   return ones
end

function Linear:updateOutput(input)
   if getmetatable(self) ~= Linear and input:dim() == 2 then self:updateAddBuffer(input) end
   self.weight.THNN.Linear_updateOutput(input, self.output, self.weight, self.bias)
   return self.output
end

function Linear:updateGradInput(input, gradOutput)
   self.weight.THNN.Linear_updateGradInput(input, gradOutput, self.gradInput or nil, self.weight)
   return self.gradInput
end

function Linear:accGradParameters(input, gradOutput, scale)
   self.weight.THNN.Linear_accGradParameters(input, gradOutput, nil, nil, self.bias, self.gradWeight, self.gradBias,
      nil, scale or 1)
end

function Linear:__tostring__()
   return ('%s(%d -> %d)%s'):format(torch.type(self), self.weight:size(2), self.weight:size(1),
      self.bias and '' or ' without bias')
end
