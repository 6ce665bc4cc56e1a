local common = require 'nn.support.common'

local Narrow, parent = torch.class('nn.Narrow', 'nn.Module')

function Narrow:__init(dimension, offset, length)
   parent.__init(self)
   assert(dimension and offset, 'nn.Narrow needs a dimension and an offset')
   self.dimension, self.index, self.length = dimension, offset, length or 1
end

require('nn.support.window')(Narrow, function(self, tensor)
   local dim = common.dimension(tensor, self.dimension)
   local size = tensor:size(dim)
   local first = self.index < 0 and size + self.index + 1 or self.index
   return tensor:narrow(dim, first, self.length < 0 and size - first + self.length + 2 or self.length)
end)
