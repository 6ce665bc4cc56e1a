-- A criterion whose input, and target, first pass through modules without parameters.
local ModuleCriterion, parent = torch.class('nn.ModuleCriterion', 'nn.Criterion')

function ModuleCriterion:__init(criterion, inputModule, targetModule, castTarget)
   parent.__init(self)
   self.criterion, self.inputModule, self.targetModule = criterion, inputModule, targetModule
   self.castTarget = castTarget ~= false
end

function ModuleCriterion:updateOutput(input, target)
   self.input = self.inputModule and self.inputModule:forward(input)
   self.target = self.targetModule and self.targetModule:forward(target)
   self.output = self.criterion:forward(self.input or input, self.target or target)
   return self.output
end

function ModuleCriterion:updateGradInput(input, target)
   local gradient = self.criterion:backward(self.input or input, self.target or target)
   self.gradInput = self.inputModule and self.inputModule:backward(input, gradient) or gradient
   return self.gradInput
end

function ModuleCriterion:type(typeName, converted)
   local targetModule = self.targetModule
   self.input, self.target, self.targetModule = nil, nil, self.castTarget and targetModule or nil
   parent.type(self, typeName, converted).targetModule = targetModule
   return self
end
