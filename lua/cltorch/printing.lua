-- A tensor or storage on the device prints as the host prints its values, under its own name.

local elements = require 'clcore.elements'

local function tensorText(tensor)
   if tensor:dim() == 0 and tensor:storage() and tensor:storage():size() == 1 then
      return ('%.7g\n[%s of 0 dimensions]\n'):format(tensor:s(), torch.typename(tensor))
   end
   return (tostring(tensor:double()):gsub('torch%.DoubleTensor', torch.typename(tensor)))
end

local function storageText(storage)
   local values = torch.DoubleStorage(storage:size()):copy(storage)
   return (tostring(values):gsub('torch%.DoubleStorage', torch.typename(storage)))
end

for Tensor in pairs(elements.ofDeviceTensor) do Tensor.__tostring__ = tensorText end
for Storage in pairs(elements.ofDeviceStorage) do Storage.__tostring__ = storageText end
