-- Stands in for Facebook's fbtorch, which many programs require in place of torch, and of which they use nothing more.

require 'cltorch.torch'

io.stdout:setvbuf 'line'

--- Loads a module again.
---@param name string
function torch.reload(name)
   package.loaded[name] = nil
   return require(name)
end

return torch
