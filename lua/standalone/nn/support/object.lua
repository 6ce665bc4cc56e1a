-- The methods that modules and criteria share.

local clone = require 'nn.support.clone'

return function(class)
   function class:forward(input, target)
      return self:updateOutput(input, target)
   end

   class.clone = clone.of

   for method, element in pairs{float = 'Float', double = 'Double', cuda = 'Cuda', cudaDouble = 'CudaDouble',
         cudaHalf = 'CudaHalf'} do
      class[method] = function(self, ...) return self:type('torch.' .. element .. 'Tensor', ...) end
   end
end
