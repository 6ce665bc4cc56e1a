-- What the native halves of other rocks share. Each is written in tensor operations, and so runs on any place.

require 'cltorch.torch'
local elements = require 'clcore.elements'
local whenLoaded = require 'cltorch.whenLoaded'

local halves = {}

local function addTo(place, field, functions)
   for _, Tensor in elements.classes(place) do
      local known = rawget(Tensor, field) or {}
      for name, action in pairs(functions) do known[name] = rawget(known, name) or action end
      rawset(Tensor, field, known)
   end
end

--- Adds functions to the table `field` of each class of tensors, where rocks look for their C. Those that a rock's own
-- C has put there stay. The device's classes wait for clnn, which makes their table `nn`.
function halves.addToAll(field, functions)
   addTo('host', field, functions)
   whenLoaded(field == 'nn' and 'clnn' or 'cltorch', function() addTo('device', field, functions) end)
end

function halves.sizeOf(tensor)
   return tensor:dim() == 0 and 'empty' or table.concat(tensor:size():totable(), 'x')
end

function halves.fail(name, problem, ...)
   error(('%s: %s'):format(type(name) == 'string' and name or torch.type(name), problem:format(...)), 0)
end

--- Raises unless the tensor has these sizes. A size of -1 stands for any.
function halves.checkSize(name, what, tensor, ...)
   local sizes = {...}
   local fits = tensor:dim() == #sizes
   for dim, size in ipairs(sizes) do fits = fits and (size == -1 or size == tensor:size(dim)) end
   if not fits then
      local wanted = table.concat(sizes, 'x'):gsub('%-1', '?')
      halves.fail(name, 'the %s must be of size %s, not %s', what, wanted, halves.sizeOf(tensor))
   end
end

--- An empty tensor for indices, in the place of `like`.
function halves.newIndices(like)
   return elements.isOnDevice(like) and torch.ClLongTensor() or torch.LongTensor()
end

--- A list of whole numbers as indices in the place of `like`.
function halves.indices(list, like)
   return halves.newIndices(like):resize(#list):copy(torch.LongTensor(list))
end

--- As `result:index(...)`, which in Torch7 does not give the result.
function halves.index(result, source, dim, indices)
   result:index(source, dim, indices)
   return result
end

local scratches = setmetatable({}, {__mode = 'k'})

--- A table that lasts as long as `owner` works on tensors such as `like`. A field that is read first is an empty
-- tensor of that class. It is kept outside the owner, whose fields stay those that the rock saves and converts.
function halves.scratch(owner, like)
   local new, device = like.new, elements.isOnDevice(like) and like:getDevice() or 0
   local scratch = scratches[owner]
   if not (scratch and scratch.class == getmetatable(like) and scratch.device == device) then
      scratch = setmetatable({class = getmetatable(like), device = device}, {__index = function(self, name)
         self[name] = new()
         return self[name]
      end})
      scratches[owner] = scratch
   end
   return scratch
end

--- Replaces each row of a matrix with its log-softmax.
function halves.logSoftMax(rows, scratch)
   rows:csub(rows.max(scratch.rowValues, halves.newIndices(rows), rows, 2):expandAs(rows))
   return rows:csub(scratch.rowValues:sum(scratch.exponentials:exp(rows), 2):log():expandAs(rows))
end

return halves
