-- Defines a module that puts each value back where `pooling` last found its maximum. `prefix` is Spatial or Volumetric,
-- and `fields` names THNN's arguments among those of the pooling.
local common = require 'nn.support.common'
local geometry = require 'nn.support.geometry'
local kernel = require 'nn.support.kernel'

return function(prefix, fields)
   local class = torch.class(('nn.%sMaxUnpooling'):format(prefix), 'nn.Module')
   local wanted, settings = ('nn.%sMaxPooling'):format(prefix), geometry.fields(fields)

   function class:__init(pooling)
      nn.Module.__init(self)
      if torch.type(pooling) ~= wanted or geometry.extent(pooling, 'k') ~= geometry.extent(pooling, 'd') then
         common.fail(self, 'needs an %s whose stride is the size of its window', wanted)
      end
      self.pooling = pooling
   end

   kernel.layer(class, prefix .. 'MaxUnpooling', function(self)
      if not self.pooling.indices then common.fail(self, 'its pooling has not run yet') end
      return settings(self.pooling)
   end)
   class.empty = class.clearState

   function class:__tostring__()
      return torch.type(self) .. ' associated to ' .. tostring(self.pooling)
   end
end
