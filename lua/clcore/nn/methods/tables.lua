-- The passes of the modules that combine a table of tensors element by element.

local common = require 'clcore.nn.common'

local CAddTable, CMulTable = {}, {}

function CAddTable:updateOutput(input)
   local output, count, next = self.output, common.count(self, input), 2
   if self.inplace then
      output:set(input[1])
   elseif count == 1 then
      output:resizeAs(input[1]):copy(input[1])
   else
      output:add(input[1], input[2])
      next = 3
   end
   for i = next, count do output:add(input[i]) end
   return output
end

function CAddTable:updateGradInput(input, gradOutput)
   for i = 1, #input do
      local gradient = common.slot(self.gradInput, i, gradOutput)
      if self.inplace then gradient:set(gradOutput) else gradient:resizeAs(input[i]):copy(gradOutput) end
   end
   return common.truncate(self.gradInput, #input)
end

-- result = first * every one of `factors` but the one at `skipped`.
local function product(result, first, factors, skipped)
   for i = 1, #factors do
      if i ~= skipped then first = result:cmul(first, factors[i]) end
   end
   return #factors > 1 and result or result:resizeAs(first):copy(first)
end

function CMulTable:updateOutput(input)
   common.count(self, input)
   return product(self.output, input[1], input, 1)
end

function CMulTable:updateGradInput(input, gradOutput)
   for i = 1, #input do
      product(common.slot(self.gradInput, i, gradOutput), gradOutput, input, i):resizeAs(input[i])
   end
   return common.truncate(self.gradInput, #input)
end

-- `extreme` is 'max' or 'min'. `beats` names the comparison by which a tensor takes an element from those before it.
local function extremeOfTable(extreme, beats)
   local methods, winners, keep = {}, extreme .. 'Idx', 'c' .. extreme

   function methods:updateOutput(input)
      local count = common.count(self, input)
      local output = self.output:resizeAs(input[1]):copy(input[1])
      self[winners]:resize(output:size()):fill(1)
      for i = 2, count do
         local wins = torch[beats](common.temporary(self, 'mask', getmetatable(output)), input[i], output)
         self[winners]:maskedFill(wins, i)
         output[keep](output, input[i])
      end
      return output
   end

   function methods:updateGradInput(input, gradOutput)
      for i, operand in ipairs(input) do
         local lost = torch.ne(common.temporary(self, 'lost', getmetatable(self[winners])), self[winners], i)
         common.slot(self.gradInput, i, operand):resizeAs(operand):copy(gradOutput):maskedFill(lost, 0)
      end
      return common.truncate(self.gradInput, #input)
   end

   return methods
end

return {
   CAddTable = CAddTable,
   CMulTable = CMulTable,
   CMaxTable = extremeOfTable('max', 'gt'),
   CMinTable = extremeOfTable('min', 'lt'),
}
