-- {a, {b, c}} gives {{a, b}, {a, c}}.
local ZipTableOneToMany, parent = torch.class('nn.ZipTableOneToMany', 'nn.Module')

function ZipTableOneToMany:__init()
   parent.__init(self)
   self.output, self.gradInput, self.gradInputEl = {}, {}, torch.Tensor()
end

function ZipTableOneToMany:updateOutput(input)
   self.output = {}
   for i, item in ipairs(input[2]) do self.output[i] = {input[1], item} end
   return self.output
end

function ZipTableOneToMany:updateGradInput(input, gradOutput)
   local utils, ofItems = nn.utils, {}
   self.gradInputEl = utils.recursiveFill(utils.recursiveResizeAs(self.gradInputEl, input[1]), 0)
   for i, pair in ipairs(gradOutput) do
      utils.recursiveAdd(self.gradInputEl, pair[1])
      ofItems[i] = pair[2]
   end
   self.gradInput = {self.gradInputEl, ofItems}
   return self.gradInput
end
