-- Runs each module on the same input, and joins their outputs along a dimension.

local branches = require 'nn.support.branches'
local join = require 'nn.support.join'

local Concat, parent = torch.class('nn.Concat', 'nn.Container')

function Concat:__init(dimension)
   parent.__init(self)
   self.dimension, self.outputSize = dimension, torch.LongStorage()
end

function Concat:updateOutput(input)
   return join(self, branches.outputs(self, function() return input end), self.dimension)
end

branches.define(Concat, function(self, i, input, gradOutput)
   return input, branches.part(self, i, gradOutput, self.dimension)
end, branches.sum)
