-- The serializer that copies everything.

require 'cltorch.torch'

return {
   save = function(value) return torch.serializeToStorage(value) end,
   load = function(storage) return (torch._deserializeOwn or torch.deserializeFromStorage)(storage) end,
}
