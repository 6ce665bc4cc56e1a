local FlattenTable, parent = torch.class('nn.FlattenTable', 'nn.Module')

function FlattenTable:__init()
   parent.__init(self)
   self.output, self.gradInput, self.input_map = {}, {}, {}
end

-- The same nesting as `nested`, with each tensor replaced by what `visit` returns for it.
local function mapLeaves(nested, visit)
   if torch.isTensor(nested) then return visit(nested) end
   local result = {}
   for i, item in ipairs(nested) do result[i] = mapLeaves(item, visit) end
   return result
end

function FlattenTable:updateOutput(input)
   local flat = {}
   self.input_map = mapLeaves(input, function(tensor)
      table.insert(flat, tensor)
      return #flat
   end)
   self.output = flat
   return flat
end

function FlattenTable:updateGradInput(input, gradOutput)
   local taken = 0
   self.gradInput = mapLeaves(input, function()
      taken = taken + 1
      return gradOutput[taken]
   end)
   return self.gradInput
end

function FlattenTable:clearState()
   self.input_map = {}
   return parent.clearState(self)
end
