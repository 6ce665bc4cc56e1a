-- The host paths of our own THNN operations, in Torch7 and on the standalone host.
--
-- They take the native library's host tensors. On the standalone host those are torch.DoubleTensors. Torch7's tensors
-- belong to Torch7, so there the native class is bound under no name, and values are copied in and out.

local native = require 'cltorch_native'

local hostPath = {}

local function unnamedClass()
   local Tensor, Storage = {__gc = native.release}, {__gc = native.release}
   Tensor.__index, Tensor.torch, Storage.__index = native.bind('Double', Tensor, Storage)
   return Tensor.__index.new
end

--- Makes a native host tensor of doubles, from the arguments of torch.DoubleTensor.
hostPath.Tensor = torch._standalone and torch.DoubleTensor.new or unnamedClass()

--- A native copy of any tensor.
function hostPath.copyOf(tensor)
   return tensor:dim() == 0 and hostPath.Tensor() or hostPath.Tensor(tensor:size()):copy(tensor)
end

--- Gives `tensor` the sizes and the values of a native one.
function hostPath.copyBack(tensor, source)
   -- In Torch7 the native LongStorage has no class, so `source` cannot give all its sizes at once.
   local sizes = torch.LongStorage(source:dim())
   for dim = 1, source:dim() do sizes[dim] = source:size(dim) end
   source:__copyTo(tensor:resize(sizes))
   return tensor
end

return hostPath
