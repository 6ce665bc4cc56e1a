-- Converts between tensor types inside a network.
local Copy, parent = torch.class('nn.Copy', 'nn.Module')

function Copy:__init(inputType, outputType, forceCopy, dontCast)
   parent.__init(self)
   self.gradInput = self.gradInput:type(inputType or self._type)
   self.output = self.output:type(outputType or self._type)
   self.dontCast = dontCast
   if not forceCopy and torch.type(self.gradInput) == torch.type(self.output) then self.passThrough = true end
end

local function pass(self, target, source)
   if self.passThrough then return target:set(source) end
   return target:resize(source:size()):copy(source)
end

function Copy:updateOutput(input)
   return pass(self, self.output, input)
end

function Copy:updateGradInput(_, gradOutput)
   return pass(self, self.gradInput, gradOutput)
end

function Copy:type(typeName, converted)
   if typeName and self.dontCast then return self end
   return parent.type(self, typeName, converted)
end
