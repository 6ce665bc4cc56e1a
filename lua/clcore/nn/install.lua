-- Gives a class the parts of its description that hold for any tensors, in Torch7 and on the standalone host alike.

local conversion = require 'clcore.nn.conversion'
local workspace = require 'clcore.nn.workspace'
local wrap = require 'clcore.nn.wrap'

return function(class, description)
   wrap.methods(class, description.wrappers or {})
   if description.workspace then workspace(class) end
   if description.leftovers then conversion.repeatForward(class, description.leftovers) end
   if description.indices then conversion.keepIndices(class, description.indices) end
end
