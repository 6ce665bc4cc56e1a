-- Runs each module on the same input, and gives a table of their outputs.

local branches = require 'nn.support.branches'

local ConcatTable, parent = torch.class('nn.ConcatTable', 'nn.Container')

function ConcatTable:__init()
   parent.__init(self)
   self.output = {}
end

function ConcatTable:updateOutput(input)
   self.output = branches.outputs(self, function() return input end)
   return self.output
end

branches.define(ConcatTable, function(_, i, input, gradOutput) return input, gradOutput[i] end, branches.sum)
