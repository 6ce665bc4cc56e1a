-- The base class of layers. `forward` calls `updateOutput`; `backward` calls `updateGradInput` and `accGradParameters`.

local clone = require 'nn.support.clone'
local pack = require 'nn.support.pack'

local Module = torch.class('nn.Module')
require('nn.support.object')(Module)

Module.flatten = require 'nn.support.flatten'
-- Back ends register a scratch type here for Torch7's flatten. Ours needs none.
Module._flattenTensorBuffer = {}

function Module:__init()
   self.output, self.gradInput = torch.Tensor(), torch.Tensor()
   self._type = torch.type(self.output)
end

function Module:updateOutput()
   return self.output
end

function Module:forward(input)
   return self:updateOutput(input)
end

function Module:updateGradInput()
   return self.gradInput
end

function Module:accGradParameters() end

function Module:reset() end

function Module:backward(input, gradOutput, scale)
   self:updateGradInput(input, gradOutput)
   self:accGradParameters(input, gradOutput, scale or 1)
   return self.gradInput
end

function Module:__call__(input, gradOutput)
   local output = self:forward(input)
   if gradOutput then return output, self:backward(input, gradOutput) end
   return output
end

function Module:parameters()
   local values, gradients = {}, {}
   if self.weight then values[1], gradients[1] = self.weight, self.gradWeight end
   if self.bias then values[#values + 1], gradients[#values + 1] = self.bias, self.gradBias end
   if #values > 0 then return values, gradients end
end

function Module:getParameters()
   local values, gradients = self:parameters()
   local misfit = pack(values or {}, gradients)
   if misfit then
      error(('getParameters: parameter %d has no gradient that is laid out as it is'):format(misfit), 2)
   end
   local flatValues, flatGradients = Module.flatten(values), Module.flatten(gradients)
   for i, value in ipairs(values or {}) do
      if value:storageOffset() ~= gradients[i]:storageOffset() or flatValues:nElement() ~= flatGradients:nElement() then
         error(('getParameters: parameter %d and its gradient do not line up; modules that share a weight or bias '
            .. 'must share gradWeight or gradBias too'):format(i), 2)
      end
   end
   return flatValues, flatGradients
end

function Module:zeroGradParameters()
   local _, gradients = self:parameters()
   for _, gradient in ipairs(gradients or {}) do gradient:zero() end
end

function Module:updateParameters(learningRate)
   local values, gradients = self:parameters()
   for i, value in ipairs(values or {}) do value:add(-learningRate, gradients[i]) end
end

-- Accumulates the gradient straight into the parameters.
function Module:defaultAccUpdateGradParameters(input, gradOutput, learningRate)
   local gradWeight, gradBias = self.gradWeight, self.gradBias
   self.gradWeight, self.gradBias = self.weight, self.bias
   self:accGradParameters(input, gradOutput, -learningRate)
   self.gradWeight, self.gradBias = gradWeight, gradBias
end

function Module:sharedAccUpdateGradParameters(input, gradOutput, learningRate)
   self:zeroGradParameters()
   self:accGradParameters(input, gradOutput, 1)
   self:updateParameters(learningRate)
end

function Module:accUpdateGradParameters(...)
   if self.shared then return self:sharedAccUpdateGradParameters(...) end
   return self:defaultAccUpdateGradParameters(...)
end

function Module:backwardUpdate(input, gradOutput, learningRate)
   local gradInput = self:updateGradInput(input, gradOutput)
   self:accUpdateGradParameters(input, gradOutput, learningRate)
   return gradInput
end

function Module:share(other, ...)
   for _, field in ipairs{...} do
      if self[field] then
         self[field]:set(other[field])
         self.shared, other.shared = true, true
      end
   end
   return self
end

function Module:training()
   self.train = true
end

function Module:evaluate()
   self.train = false
end

function Module:type(typeName, converted)
   if not typeName then return self._type end
   nn.utils.convertFields(self, typeName, converted)
   self._type = typeName
   return self
end

function Module:clearState()
   return nn.utils.clear(self, 'output', 'gradInput')
end

function Module:write(file)
   local fields = {}
   for name, value in pairs(self) do fields[name] = value end
   if self.read == torch.getmetatable('nn.Module').read then clone.leaveOutShared(file, fields) end
   file:writeObject(fields)
end

function Module:read(file)
   local fields = file:readObject()
   clone.putBackShared(file, fields)
   for name, value in pairs(fields) do self[name] = value end
end

function Module:apply(visit)
   visit(self)
   for _, child in ipairs(self.modules or {}) do child:apply(visit) end
end

function Module:listModules()
   local list = {self}
   for _, child in ipairs(self.modules or {}) do
      for _, module in ipairs(child:listModules()) do table.insert(list, module) end
   end
   return list
end

-- This is no closure, as compiled code would keep one alive, and the network with it.
local function search(module, parent, className, found, containers)
   if torch.type(module) == className then
      table.insert(found, module)
      table.insert(containers, parent)
   end
   for _, child in ipairs(module.modules or {}) do search(child, module, className, found, containers) end
end

-- The modules of one class, and the container of each.
function Module:findModules(className, container)
   local found, containers = {}, {}
   search(self, container or self, className, found, containers)
   return found, containers
end

function Module:replace(substitute)
   local replacement = substitute(self)
   for i, child in ipairs(self.modules or {}) do self.modules[i] = child:replace(substitute) end
   return replacement
end
