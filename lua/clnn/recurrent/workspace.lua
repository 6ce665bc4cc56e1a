-- A recurrent layer's buffers and remembered state. They are kept beside the layer rather than in it, so that saving,
-- cloning and converting it never meets them.
local workspace = {}

local spaces = setmetatable({}, {__mode = 'k'})

-- `buffers` makes each of its tensors on first use.
local onDemand = {__index = function(buffers, name)
   buffers[name] = torch.ClTensor()
   return buffers[name]
end}

function workspace.of(layer)
   spaces[layer] = spaces[layer] or {buffers = setmetatable({}, onDemand)}
   return spaces[layer]
end

function workspace.drop(layer)
   spaces[layer] = nil
   return layer
end

return workspace
