-- Shared by the specs of the layers.

require 'clnn'
local values = require 'clnn.test.values'

local support = {raised = require('spec.standalone.support').raised}

--- Compares the elements of a tensor with those of another, or of a list, whatever their shapes.
function support.near(wanted, got, tolerance)
   wanted = torch.isTensor(wanted) and values.snapshot(wanted) or torch.DoubleTensor(wanted)
   local difference = values.tensorsDiffer(values.snapshot(got):view(-1), wanted:view(-1), tolerance or 1e-4)
   if difference then error('the tensor ' .. difference, 2) end
end

--- How many launches, uploads and readbacks `action` makes.
function support.cost(action)
   cltorch.synchronize()
   local before = cltorch.stats()
   action()
   local cost = cltorch.stats()
   for name, count in pairs(before) do cost[name] = cost[name] - count end
   return cost
end

--- Runs `action` with standard output, as Lua writes it, discarded. Gives what it returns.
function support.quietly(action, ...)
   local globals = _G
   local write, print = io.write, globals.print
   local function restore(ran, ...)
      rawset(io, 'write', write)
      globals.print = print
      if not ran then error((...), 0) end
      return ...
   end
   rawset(io, 'write', function() end)
   globals.print = io.write
   return restore(pcall(action, ...))
end

--- Stands in for busted's `it` where a test needs these classes, or with none named, nn's CPU layers.
function support.needing(it, pending, ...)
   local lack = select('#', ...) == 0 and torch._standalone and 'Torch7'
   for _, name in ipairs{...} do lack = lack or not rawget(nn, name) and 'nn.' .. name end
   return lack and function(name) pending(('%s (needs %s)'):format(name, lack)) end or it
end

return support
