-- Shared by the specs of the layers.

require 'clnn'
local values = require 'clnn.test.values'

local support = require('spec.support').extended()

--- Compares the elements of a tensor with those of another, or of a list, whatever their shapes.
function support.near(wanted, got, tolerance)
   wanted = torch.isTensor(wanted) and values.snapshot(wanted) or torch.DoubleTensor(wanted)
   local difference = values.tensorsDiffer(values.snapshot(got):view(-1), wanted:view(-1), tolerance or 1e-4)
   if difference then error('the tensor ' .. difference, 2) end
end

--- Stands in for busted's `it` where a test needs these classes, or with none named, nn's CPU layers.
function support.needing(it, pending, ...)
   local lack = select('#', ...) == 0 and torch._standalone and 'Torch7'
   for _, name in ipairs{...} do lack = lack or not rawget(nn, name) and 'nn.' .. name end
   return lack and function(name) pending(('%s (needs %s)'):format(name, lack)) end or it
end

return support
