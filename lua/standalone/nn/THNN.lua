-- The seam between layers and back ends: `tensor.THNN` is the table of kernels for that tensor's type.
local THNN = {kernels = {}}

function THNN.optionalTensor(tensor)
   return tensor and tensor:cdata() or nil
end

for _, element in ipairs{'Byte', 'Char', 'Short', 'Int', 'Long', 'Float', 'Double'} do
   local name = 'torch.' .. element .. 'Tensor'
   local function refuse(_, kernel)
      error(("%s was given a %s, but the standalone host runs this layer on the device only: require 'clnn' and "
         .. 'call :cl() on the network and its input, or install Torch7'):format(kernel:match('^[^_]*'), name), 0)
   end
   THNN.kernels[name] = setmetatable({}, {__index = refuse})
   torch.getmetatable(name).THNN = THNN.kernels[name]
end

return THNN
