-- Gives the device's classes CUDA's names, and their tensors cutorch's behaviour where cltorch's differs.

require 'cltorch.cuda.synonyms'
local elements = require 'clcore.elements'
local names = require 'cltorch.cuda.names'
local whenLoaded = require 'cltorch.whenLoaded'

-- Torch finds an object's type in the registry. The entries under cltorch's names stay, so those work too.
for _, entry in ipairs(names.all) do
   debug.getregistry()[entry.class], entry.class.__typename = entry.cuda, entry.cuda
end
torch.setdefaulttensortype(torch.getdefaulttensortype())

require('cltorch_native').useCutorchTypes()
require('cltorch.random').followCutorch()

-- To cutorch, geometric's p is the chance of stopping; to Torch's CPU and to cltorch it is that of going on.
local function complementGeometric(owner)
   local plain = owner.geometric
   function owner.geometric(...)
      local arguments, last = {...}, select('#', ...)
      if torch.isTensor((...)) and tonumber(arguments[last]) then arguments[last] = 1 - arguments[last] end
      return plain(unpack(arguments, 1, last))
   end
end

-- In cutorch, as on Torch7's CPU, these return their last argument and not the tensor.
local function returnLastArgument(Tensor, name)
   local plain = Tensor[name]
   Tensor[name] = function(tensor, dimension, indices, values)
      plain(tensor, dimension, indices, values)
      return values
   end
end

for _, Tensor in elements.classes 'device' do
   for _, name in ipairs{'indexAdd', 'indexCopy', 'indexFill'} do returnLastArgument(Tensor, name) end
   complementGeometric(Tensor)
   complementGeometric(Tensor.torch)
end

whenLoaded('clnn', function() require 'cltorch.cuda.adaptivePooling'(torch.ClTensor.THNN) end)
