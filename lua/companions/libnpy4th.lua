-- The native half of the npy4th rock, on the converter's reader and writer of NumPy's files.

require 'cltorch.torch'
local tensors = require 'cltorch.model.tensors'

local libnpy4th = {loadnpy = tensors.loadNpy}

function libnpy4th.loadnpz(path)
   error(('npy4th.loadnpz: cannot load <%s>: unzip it, and load the .npy files inside'):format(path), 0)
end

--- With the mode 'a', the rows are added to those of the file.
function libnpy4th.savenpy(path, tensor, _, mode)
   if mode == 'a' and paths.filep(path) then tensor = torch.cat(tensors.loadNpy(path), tensor, 1) end
   tensors.saveNpy(path, tensor)
   return true
end

-- The rock's Lua looks for it here.
rawset(_G, 'libnpy4th', libnpy4th)

return libnpy4th
