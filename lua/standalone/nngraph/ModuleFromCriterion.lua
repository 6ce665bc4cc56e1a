-- A criterion as a node: {prediction, target} in, the loss as a one-element tensor out.
local ModuleFromCriterion, parent = torch.class('nn.ModuleFromCriterion', 'nn.Module')

function ModuleFromCriterion:__init(criterion)
   parent.__init(self)
   self.criterion, self.output, self.gradInput = criterion, torch.Tensor(1), {torch.Tensor(), torch.Tensor()}
end

function ModuleFromCriterion:updateOutput(input)
   local loss = self.criterion:updateOutput(input[1], input[2]) -- some criteria return more
   return self.output:resize(1):fill(loss)
end

function ModuleFromCriterion:updateGradInput(input, gradOutput)
   local utils, gradients = nn.utils, self.gradInput
   gradients[1] = utils.recursiveFill(utils.recursiveResizeAs(gradients[1], input[1]), 0)
   utils.recursiveAdd(gradients[1], gradOutput[1], (self.criterion:updateGradInput(input[1], input[2])))
   gradients[2] = type(input[2]) == 'number' and 0 or utils.recursiveFill(utils.recursiveCopy(nil, input[2]), 0)
   return gradients
end
