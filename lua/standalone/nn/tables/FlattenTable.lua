-- The tensors of nested tables, in one list.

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

local function areSame(a, b)
   if type(a) ~= 'table' or type(b) ~= 'table' then return rawequal(a, b) end
   for i = 1, math.max(#a, #b) do
      if not areSame(a[i], b[i]) then return false end
   end
   return true
end

-- As in Torch7, the output stays the same table for as long as the input holds the same tensors in the same places.
function FlattenTable:updateOutput(input)
   local flat = {}
   local places = mapLeaves(input, function(tensor)
      table.insert(flat, tensor)
      return #flat
   end)
   if not (areSame(flat, self.output) and areSame(places, self.input_map)) then
      self.output, self.input_map = flat, places
   end
   return self.output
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
