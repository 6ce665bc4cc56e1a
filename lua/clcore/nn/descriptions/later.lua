-- Functions that several descriptions use for their `laterFields` and `upgrade`.

local later = {}

function later.empty(module)
   return module.output.new()
end

-- For a class that had no tensors until it had run.
function later.addOutput(module)
   module.output = module.output or torch.Tensor()
end

return later
