-- The `cudnn` rock's classes, on clnn's layers. docs/reference/companions.md lists them.

require 'cltorch.torch'
require 'cltorch.cuda.synonyms'
require 'clnn'

-- `benchmark` stands for cltorch's own switch. The other two flags have no effect.
_G.cudnn = setmetatable({version = 7005, fastest = false, verbose = false}, {
   __index = function(_, name)
      if name == 'benchmark' then return cltorch.getBenchmark() end
   end,
   __newindex = function(self, name, value)
      if name == 'benchmark' then return cltorch.setBenchmark(value and true or false) end
      rawset(self, name, value)
   end,
})

require 'companions.cudnn.settings'
require 'companions.cudnn.convolutions'
require 'companions.cudnn.poolings'
require 'companions.cudnn.activations'
require 'companions.cudnn.normalizations'
require 'companions.cudnn.divisive'
require 'companions.cudnn.criteria'
require 'companions.cudnn.recurrent'
require 'companions.cudnn.recurrent.descriptors'
cudnn.convert = require 'companions.cudnn.convert'
require('clnn.records').add('cudnn', require 'companions.cudnn.descriptions')

return cudnn
