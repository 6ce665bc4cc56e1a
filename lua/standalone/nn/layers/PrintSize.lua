-- Passes its input and gradient on, and prints their sizes.
local PrintSize, parent = torch.class('nn.PrintSize', 'nn.Module')

function PrintSize:__init(prefix)
   parent.__init(self)
   self.prefix = prefix or 'PrintSize'
end

local function report(self, name, value)
   print(('%s:%s\n'):format(self.prefix, name), torch.isTensor(value) and value:size() or value)
   return value
end

function PrintSize:updateOutput(input)
   self.output = report(self, 'input', input)
   return input
end

function PrintSize:updateGradInput(_, gradOutput)
   self.gradInput = report(self, 'gradOutput', gradOutput)
   return gradOutput
end
