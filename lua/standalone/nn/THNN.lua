-- The seam between layers and back ends: `tensor.THNN` is the table of kernels for that tensor's type.
local THNN = {kernels = {}}

function THNN.optionalTensor(tensor)
   return tensor and tensor:cdata() or nil
end

local operations = require('cltorch_native').THNN

for element, Tensor in require('clcore.elements').classes 'host' do
   local function refuse(_, kernel)
      error(('nn.%s needs real numbers, and was given a %s: convert it with :float() or :double()')
         :format(kernel:match('^[^_]*'), Tensor.__typename), 0)
   end
   Tensor.THNN = element.isFloating and operations or setmetatable({}, {__index = refuse})
   THNN.kernels[Tensor.__typename] = Tensor.THNN
end

return THNN
