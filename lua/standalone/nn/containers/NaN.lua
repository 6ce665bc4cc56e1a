-- Raises an error as soon as a NaN goes into a module or comes out of it.
local NaN, parent = torch.class('nn.NaN', 'nn.Decorator')

local lastId = 0

function NaN.newId()
   lastId = lastId + 1
   return lastId
end

function NaN:__init(module, id)
   parent.__init(self, module)
   self.id = id or NaN.newId()
end

function NaN:recursiveIsNaN(value)
   if torch.isTensor(value) then return value:dim() > 0 and value:ne(value):max() > 0 end
   for _, item in pairs(type(value) == 'table' and value or {}) do
      if self:recursiveIsNaN(item) then return true end
   end
   return value ~= value
end

-- Raises for the first of the pairs (name, tensors) that holds a NaN, or else for the last name.
local function blame(self, name, value, ...)
   if ... and not self:recursiveIsNaN(value) then return blame(self, ...) end
   error(('NaN found in the %s of %s'):format(name, tostring(self)), 0)
end

function NaN:updateOutput(input)
   if self:recursiveIsNaN(parent.updateOutput(self, input)) then
      blame(self, 'input', input, 'parameters', (self:parameters()), 'output')
   end
   return self.output
end

function NaN:updateGradInput(input, gradOutput)
   if self:recursiveIsNaN(parent.updateGradInput(self, input, gradOutput)) then
      blame(self, 'gradOutput', gradOutput, 'gradInput')
   end
   return self.gradInput
end

function NaN:accGradParameters(...)
   parent.accGradParameters(self, ...)
   if self:recursiveIsNaN((select(2, self:parameters()))) then blame(self, 'gradParameters') end
end

function NaN:__tostring__()
   return ('%s(%s) @ %s'):format(torch.type(self), tostring(self.id), tostring(self.modules[1]))
end
