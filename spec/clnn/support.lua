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
function support.needing(it, pending, class)
   return rawget(nn, class) and it or function(name) pending(('%s (needs nn.%s)'):format(name, class)) end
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

return support
