-- The base class of modules that hold others.

local errors = require 'clcore.errors'

local Container, parent = torch.class('nn.Container', 'nn.Module')

function Container:__init()
   parent.__init(self)
   self.modules = {}
end

function Container:add(module)
   if module == nil then return self end
   if type(module) ~= 'table' then
      errors.raise('%s:add expects a module, got %s', torch.type(self), torch.type(module))
   end
   if module.__typename and not torch.typename(module) then
      errors.raise('%s:add expects a module, got a class: write %s()', torch.type(self), module.__typename)
   end
   table.insert(self.modules, module)
   return self
end

function Container:get(index)
   return self.modules[index]
end

function Container:size()
   return #self.modules
end

-- Calls a child's method; an error gains a line that says where in the network it happened.
function Container:rethrowErrors(module, index, method, ...)
   local ok, result = pcall(module[method], module, ...)
   if ok then return result end
   error(('In module %d (%s) of %s:\n%s'):format(index, torch.type(module), torch.type(self), tostring(result)), 0)
end

function Container:applyToModules(visit)
   for _, module in ipairs(self.modules) do visit(module) end
end

function Container:zeroGradParameters()
   self:applyToModules(function(module) module:zeroGradParameters() end)
end

for _, method in ipairs{'updateParameters', 'reset'} do
   Container[method] = function(self, argument)
      self:applyToModules(function(module) module[method](module, argument) end)
   end
end

for _, method in ipairs{'training', 'evaluate', 'clearState'} do
   Container[method] = function(self)
      self:applyToModules(function(module) module[method](module) end)
      return parent[method](self)
   end
end

function Container:share(other, ...)
   for i, module in ipairs(self.modules) do module:share(other.modules[i], ...) end
   return self
end

function Container:parameters()
   local values, gradients = {}, {}
   for _, module in ipairs(self.modules) do
      local ownValues, ownGradients = module:parameters()
      for _, value in ipairs(ownValues or {}) do table.insert(values, value) end
      for _, gradient in ipairs(ownGradients or {}) do table.insert(gradients, gradient) end
   end
   return values, gradients
end
