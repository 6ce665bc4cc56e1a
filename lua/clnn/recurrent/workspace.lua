-- A recurrent layer's buffers and remembered state. They are kept beside the layer rather than in it, so that saving,
-- cloning and converting it never meets them.
local workspace = {}

local spaces = setmetatable({}, {__mode = 'k'})

-- `buffers` makes each of its tensors on first use, of the class of the layer's weight.
local function onDemand(class)
   return setmetatable({}, {__index = function(buffers, name)
      buffers[name] = class.new()
      return buffers[name]
   end})
end

function workspace.of(layer)
   spaces[layer] = spaces[layer] or {buffers = onDemand(getmetatable(layer.weight))}
   return spaces[layer]
end

function workspace.drop(layer)
   spaces[layer] = nil
   return layer
end

return workspace
