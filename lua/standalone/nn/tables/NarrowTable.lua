-- A range of a table's items.

local routeGradient = require 'nn.support.routeGradient'

local NarrowTable, parent = torch.class('nn.NarrowTable', 'nn.Module')

function NarrowTable:__init(offset, length)
   parent.__init(self)
   self.offset, self.length = assert(offset, 'nn.NarrowTable needs an offset'), length or 1
   self.output, self.gradInput = {}, {}
end

function NarrowTable:updateOutput(input)
   self.output = {}
   for i = 1, self.length do self.output[i] = input[self.offset + i - 1] end
   return self.output
end

function NarrowTable:updateGradInput(input, gradOutput)
   local gradients = {}
   for i, gradient in ipairs(gradOutput) do gradients[self.offset + i - 1] = gradient end
   return routeGradient(self, input, gradients)
end
