-- The base of containers that wrap one module.
local Decorator, parent = torch.class('nn.Decorator', 'nn.Container')

local ACCUMULATIONS = {'accGradParameters', 'accUpdateGradParameters', 'sharedAccUpdateGradParameters'}

function Decorator:__init(module)
   parent.__init(self)
   self:add(module)
end

function Decorator:updateOutput(input)
   self.output = self.modules[1]:updateOutput(input)
   return self.output
end

function Decorator:updateGradInput(input, gradOutput)
   self.gradInput = self.modules[1]:updateGradInput(input, gradOutput)
   return self.gradInput
end

for _, method in ipairs(ACCUMULATIONS) do
   Decorator[method] = function(self, ...) self.modules[1][method](self.modules[1], ...) end
end

function Decorator:__tostring__()
   return torch.type(self) .. ' @ ' .. tostring(self.modules[1])
end

-- Makes a class of another parentage pass its calls to `modules[1]` too.
function Decorator.decorate(class)
   for _, method in ipairs{'updateOutput', 'updateGradInput', '__tostring__', unpack(ACCUMULATIONS)} do
      class[method] = Decorator[method]
   end
end
