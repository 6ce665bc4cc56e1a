-- Each output is the largest of `count` linear functions, which pass through the module `preprocess` if one is given.
local Maxout, parent = torch.class('nn.Maxout', 'nn.Sequential')

function Maxout:__init(inputSize, outputSize, count, preprocess)
   parent.__init(self)
   self:add(nn.Linear(inputSize, outputSize * count)):add(nn.View(count, outputSize):setNumInputDims(1))
   self:add(preprocess):add(nn.Max(1, 2))
end
