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

-- A one for each row of the batch: the bias is then an outer product, and its gradient a matrix-vector product.
function Linear:updateAddBuffer(input)
   local ones, rows = common.slot(self, 'addBuffer', input), input:size(1)
   if ones:nElement() ~= rows then ones:resize(rows):fill(1) end
   return ones
end

function Linear:updateOutput(input)
   local weight, output, dims = self.weight, self.output, input:dim()
   if dims == 2 then
      output:resize(input:size(1), weight:size(1)):addmm(0, output, 1, input, weight:t())
      if self.bias then output:addr(1, self:updateAddBuffer(input), self.bias) end
   elseif dims == 1 then
      output:resize(weight:size(1))
      if self.bias then output:copy(self.bias) else output:zero() end
      output:addmv(1, weight, input)
   else
      common.fail(self, 'expected a vector or a matrix, got %s', common.sizeText(input))
   end
   return output
end

function Linear:updateGradInput(input, gradOutput)
   local gradInput = self.gradInput
   if not gradInput then return end
   if input:dim() == 1 then return gradInput:resizeAs(input):zero():addmv(1, self.weight:t(), gradOutput) end
   return gradInput:resizeAs(input):addmm(0, gradInput, 1, gradOutput, self.weight)
end

function Linear:accGradParameters(input, gradOutput, scale)
   scale = scale or 1
   if input:dim() == 1 then
      self.gradWeight:addr(scale, gradOutput, input)
      if self.bias then self.gradBias:add(scale, gradOutput) end
   else
      local transposed = gradOutput:t()
      self.gradWeight:addmm(scale, transposed, input)
      if self.bias then self.gradBias:addmv(scale, transposed, self:updateAddBuffer(input)) end
   end
end

function Linear:__tostring__()
   return ('%s(%d -> %d)%s'):format(torch.type(self), self.weight:size(2), self.weight:size(1),
      self.bias and '' or ' without bias')
end
