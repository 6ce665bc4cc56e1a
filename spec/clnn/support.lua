-- Shared by the specs of the layers.

require 'clnn'
local check = require 'clnn.test.check'
local values = require 'clnn.test.values'

local support = require('spec.support').extended()

--- Compares the elements of a tensor with those of another, or of a list, whatever their shapes.
function support.near(wanted, got, tolerance)
   wanted = torch.isTensor(wanted) and values.snapshot(wanted) or torch.DoubleTensor(wanted)
   local difference = values.tensorsDiffer(values.snapshot(got):view(-1), wanted:view(-1), tolerance or 1e-4)
   if difference then error('the tensor ' .. difference, 2) end
end

--- Stands in for busted's `it` where a test needs a class that an older nn lacks.
function support.needing(class)
   return support.itIf(rawget(nn, class), 'nn.' .. class)
end

--- The variants of the cases in these lists, as a list for each class. That has a `name`, and is also found by it.
function support.byClass(...)
   local classes = {}
   for _, cases in ipairs{...} do
      for _, case in ipairs(cases) do
         local name = case.name:match '^[^/]*'
         if not classes[name] then
            classes[name] = {name = name}
            table.insert(classes, classes[name])
         end
         for _, variant in ipairs(check.variants(case)) do table.insert(classes[name], variant) end
      end
   end
   return classes
end

--- Calls `try(case)` for each case of every class that this nn has, or for the first `limit` of each class. Gives what
-- the calls returned or raised, by the cases' keys.
function support.faultsOfCases(try, limit)
   local lists, faults = {(require 'spec.clnn.stock_cases')}, {}
   for _, group in ipairs(require 'clnn.test.groups') do lists[#lists + 1] = require('clnn.test.cases.' .. group) end
   for _, class in ipairs(support.byClass(unpack(lists))) do
      for i = 1, torch.getmetatable('nn.' .. class.name) and math.min(#class, limit or #class) or 0 do
         local _, fault = pcall(support.quietly, try, class[i], class.name)
         faults[class[i].key] = fault and fault:match '^%s*([^\n]*)'
      end
   end
   return faults
end

--- How two lists of tensors differ, or nil.
function support.difference(got, wanted, tolerance)
   if #got ~= #wanted then return ('there are %d tensors, not %d'):format(#got, #wanted) end
   for i, tensor in ipairs(wanted) do
      local difference = values.tensorsDiffer(got[i]:view(-1), tensor:view(-1), tolerance or 1e-4)
      if difference then return ('tensor %d %s'):format(i, difference) end
   end
end

--- Runs a backward pass with a fixed gradient of the given class, and gives host copies of all the gradients. That
-- has the sizes of `output`, by default the module's.
function support.gradients(module, input, target, class, output)
   local gradient, draw = target, values.source(2)
   if not torch.isTypeOf(module, 'nn.Criterion') then
      gradient = values.map(output or module.output, function(tensor)
         return class.new():resize(tensor:size()):copy(draw(values.sizes(tensor)))
      end)
   end
   local gradInput, list = module:backward(input, gradient), {}
   for _, tensor in ipairs(values.leaves{gradInput or {}, module.parameters and select(2, module:parameters())}) do
      if tensor:dim() > 0 then list[#list + 1] = values.snapshot(tensor) end
   end
   return list
end

return support
