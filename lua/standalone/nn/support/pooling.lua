-- What the poolings share.
local common = require 'nn.support.common'
local geometry = require 'nn.support.geometry'
local kernel = require 'nn.support.kernel'

local pooling = {}

function pooling.roundable(class)
   class.ceil, class.floor = common.setter('ceil_mode', true), common.setter('ceil_mode', false)
end

-- A pooling that remembers where each maximum was; `fields` names the geometry in THNN's order.
function pooling.maximum(class, op, fields)
   local shape = geometry.fields(fields)
   common.scratch(class, 'indices')
   class.empty = class.clearState
   kernel.layer(class, op, function(self, input)
      -- For an unpooling to restore.
      local last = input:dim()
      self.itime = self.kT and input:size(math.max(last - 2, 1))
      self.iheight, self.iwidth = input:size(math.max(last - 1, 1)), input:size(last)
      return common.indexBuffer(self, 'indices', input), shape(self)
   end)
end

function pooling.describe(module)
   return ('%s(%s%s%s)'):format(torch.type(module), geometry.extent(module, 'k'),
      geometry.describe(module, geometry.group(module, 'd'), geometry.group(module, 'pad', 0)),
      module.dilationW and geometry.describe(module, geometry.group(module, 'dilation')) or '')
end

return pooling
