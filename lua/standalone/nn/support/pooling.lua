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
   kernel.layer(class, op, function(self, input)
      -- For an unpooling to restore.
      self.iheight, self.iwidth = input:size(math.max(input:dim() - 1, 1)), input:size(input:dim())
      return common.indexBuffer(self, 'indices', input):cdata(), shape(self)
   end)
end

function pooling.describe(module)
   local function group(prefix, default)
      if module.kT then return {prefix .. 'T', prefix .. 'W', prefix .. 'H', default = default} end
      return {prefix .. 'W', prefix .. 'H', default = default}
   end
   return ('%s(%s%s%s)'):format(torch.type(module), geometry.describe(module, group('k')):sub(3):gsub(',', 'x'),
      geometry.describe(module, group('d'), group('pad', 0)),
      module.dilationW and geometry.describe(module, group('dilation')) or '')
end

return pooling
