-- Keeps a module in its own type while the network around it changes. With `castin` the input is converted to that
-- type, and with `castout` the output is converted to the network's.
local DontCast, parent = torch.class('nn.DontCast', 'nn.Decorator')

function DontCast:__init(module, castin, castout, moduleType)
   parent.__init(self, module)
   if castout == nil then castout = castin end
   self.castin, self.castout = castin, castout
   self.moduleType = moduleType or (castin or castout) and module:type() or nil
end

-- `source` in the type of that name, by way of the buffers in `kept`.
local function cast(kept, source, typeName)
   if torch.isTensor(source) then
      if torch.type(source) == typeName then return source end
      kept = torch.type(kept) == typeName and kept or torch.Tensor():type(typeName)
      return kept:resize(source:size()):copy(source)
   end
   local result = {}
   for key, item in pairs(source) do result[key] = cast(type(kept) == 'table' and kept[key], item, typeName) end
   return result
end

function DontCast:updateOutput(input)
   if self.castin then self._input = cast(self._input, input, self.moduleType) end
   local output = self.modules[1]:updateOutput(self.castin and self._input or input)
   self.output = self.castout and cast(self.output, output, self._type) or output
   return self.output
end

local function backward(self, method, input, gradOutput, ...)
   if self.castout then self._gradOutput = cast(self._gradOutput, gradOutput, self.moduleType) end
   local module = self.modules[1]
   return module[method](module, self.castin and self._input or input, self.castout and self._gradOutput or gradOutput,
      ...)
end

function DontCast:updateGradInput(input, gradOutput)
   local gradient = backward(self, 'updateGradInput', input, gradOutput)
   self.gradInput = self.castin and cast(self.gradInput, gradient, self._type) or gradient
   return self.gradInput
end

for _, method in ipairs{'accGradParameters', 'accUpdateGradParameters'} do
   DontCast[method] = function(self, ...) backward(self, method, ...) end
end

function DontCast:type(typeName)
   if not typeName then return self._type end
   if self.castout then self.output = torch.Tensor():type(typeName) end
   if self.castin then self.gradInput = torch.Tensor():type(typeName) end
   self._type, self._input, self._gradOutput = torch.type(torch.Tensor():type(typeName)), nil, nil
   return self
end
