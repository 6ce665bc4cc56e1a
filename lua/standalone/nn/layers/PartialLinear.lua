-- A linear layer that computes only the outputs listed in its partition.

local common = require 'nn.support.common'

local PartialLinear, parent = torch.class('nn.PartialLinear', 'nn.Module')
common.scratch(PartialLinear, '_columns')

function PartialLinear:__init(inputSize, outputSize, bias)
   parent.__init(self)
   self.inputsize, self.outputsize, self.allcolumns = inputSize, outputSize, torch.range(1, outputSize)
   local operands = nn.ParallelTable():add(nn.Identity()):add(nn.LookupTable(outputSize, inputSize))
   self.network = nn.Sequential():add(operands):add(nn.MM(false, true))
   if bias ~= false then
      common.allocate(self, nil, {1, outputSize})
      self.bias:zero()
   end
   self:resetPartition()
end

function PartialLinear:setPartition(indices)
   self.partition = indices:type(self.allcolumns:type())
end

function PartialLinear:resetPartition()
   self.partition = self.allcolumns
end

function PartialLinear:parameters()
   local values, gradients = self.network:parameters()
   return {values[1], self.bias}, {gradients[1], self.gradBias}
end

local function columns(self)
   return common.indices(self, '_columns', self.partition, self.bias)
end

function PartialLinear:updateOutput(input)
   local output = self.output:set(self.network:updateOutput{input, self.partition})
   return self.bias and output:add(self.bias:index(2, columns(self)):expandAs(output)) or output
end

function PartialLinear:updateGradInput(input, gradOutput)
   local gradients = self.network:updateGradInput({input, self.partition}, gradOutput)
   return self.gradInput and self.gradInput:set(gradients[1])
end

for method, accumulated in pairs{accGradParameters = 'gradBias', accUpdateGradParameters = 'bias'} do
   PartialLinear[method] = function(self, input, gradOutput, factor)
      self.network[method](self.network, {input, self.partition}, gradOutput, factor or 1)
      if not self.bias then return end
      local sums = gradOutput:sum(1):mul((factor or 1) * (accumulated == 'bias' and -1 or 1))
      self[accumulated]:indexAdd(2, columns(self), sums)
   end
end

function PartialLinear:__tostring__()
   return ('%s(%d -> %d)%s'):format(torch.type(self), self.inputsize, self.outputsize,
      self.bias and '' or ' without bias')
end
