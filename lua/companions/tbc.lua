-- The tbc rock: a convolution over time, for inputs of time x batch x channels. In that layout, each tap of the
-- kernel is one matrix product.

local halves = require 'companions.halves'
local whenLoaded = require 'cltorch.whenLoaded'
require 'nn'

local Convolution, parent = torch.class('nn.TemporalConvolutionTBC', 'nn.Module')

function Convolution:__init(nIn, nOut, kw, pad)
   parent.__init(self)
   self.nIn, self.nOut, self.kw, self.pad = nIn, nOut, kw, pad or 0
   self.weight, self.gradWeight = torch.Tensor(kw, nIn, nOut), torch.zeros(kw, nIn, nOut)
   self.bias, self.gradBias = torch.Tensor(nOut), torch.zeros(nOut)
   self:reset()
end

function Convolution:reset(stdv)
   local bound = stdv and stdv * math.sqrt(3) or 1 / math.sqrt(self.kw * self.nIn)
   for _, field in ipairs{'weight', 'bias'} do
      if self[field] then self[field]:uniform(-bound, bound) end
   end
   return self
end

function Convolution:noBias()
   self.bias, self.gradBias = nil, nil
   return self
end

local function outputSize(self, input)
   halves.checkSize(self, 'input', input, -1, -1, self.nIn)
   local steps = input:size(1) + 2 * self.pad - self.kw + 1
   if steps < 1 then
      halves.fail(self, 'an input of %d steps is too short for a kernel of %d with a padding of %d', input:size(1),
         self.kw, self.pad)
   end
   return steps, input:size(2), self.nOut
end

-- Calls `visit` with each tap's number, and the rows of the input and of the output that it connects.
local function eachTap(self, input, output, visit)
   local function rows(tensor, first, steps) return tensor:narrow(1, first, steps):view(-1, tensor:size(3)) end
   for tap = 1, self.kw do
      local shift = tap - 1 - self.pad
      local first = math.max(1, 1 - shift)
      local steps = math.min(output:size(1), input:size(1) - shift) - first + 1
      if steps > 0 then visit(tap, rows(input, first + shift, steps), rows(output, first, steps)) end
   end
end

function Convolution:updateOutput(input)
   local output = self.output:resize(outputSize(self, input))
   if self.bias then output:copy(self.bias:view(1, 1, -1):expandAs(output)) else output:zero() end
   eachTap(self, input:contiguous(), output, function(tap, from, to) to:addmm(from, self.weight[tap]) end)
   return output
end

function Convolution:updateGradInput(input, gradOutput)
   if not self.gradInput then return end
   halves.checkSize(self, 'gradOutput', gradOutput, outputSize(self, input))
   eachTap(self, self.gradInput:resizeAs(input):zero(), gradOutput:contiguous(), function(tap, from, to)
      from:addmm(to, self.weight[tap]:t())
   end)
   return self.gradInput
end

function Convolution:accGradParameters(input, gradOutput, scale)
   halves.checkSize(self, 'gradOutput', gradOutput, outputSize(self, input))
   scale, gradOutput = scale or 1, gradOutput:contiguous()
   eachTap(self, input:contiguous(), gradOutput, function(tap, from, to)
      self.gradWeight[tap]:addmm(scale, from:t(), to)
   end)
   if self.bias then self.gradBias:add(scale, gradOutput:view(-1, self.nOut):sum(1):view(-1)) end
end

Convolution.sharedAccUpdateGradParameters = parent.accUpdateGradParameters

function Convolution:__tostring__()
   return ('%s(%d -> %d, %d, %d)'):format(torch.type(self), self.nIn, self.nOut, self.kw, self.pad)
end

whenLoaded('clnn', function()
   local fields = 'nIn nOut kw pad weight gradWeight bias gradBias'
   require('clnn.records').add('nn', {TemporalConvolutionTBC = {replay = fields}})
end)

return {}
