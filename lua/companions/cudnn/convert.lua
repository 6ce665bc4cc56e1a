-- cudnn.convert(net, cudnn or nn [, isExcluded]): changes, in place, the class of each module that both packages have.

local classes = require 'companions.cudnn.classes'

-- nn has neither groups nor padding in time.
local function fitsNn(module)
   return (module.groups or 1) == 1 and (torch.type(module) ~= 'cudnn.TemporalConvolution' or module.padH == 0)
end

return function(net, target, isExcluded)
   if target ~= nn and target ~= cudnn then error('cudnn.convert: the second argument must be cudnn or nn', 2) end
   if not torch.isTypeOf(net, 'nn.Module') then
      error('cudnn.convert: expected a module, not ' .. torch.type(net), 2)
   end
   local from, to = target == nn and 'cudnn' or 'nn', target == nn and 'nn.' or 'cudnn.'
   net:apply(function(module)
      if isExcluded and isExcluded(module) then return end
      local name = torch.type(module):match('^' .. from .. '%.(.*)')
      if name == 'SpatialConvolutionMM' then name = 'SpatialConvolution' end
      if not classes.defaults[name] or not fitsNn(module) then return end
      for field, value in pairs(classes.defaults[name]) do
         if rawget(module, field) == nil then module[field] = value end
      end
      torch.setmetatable(module, to .. name)
   end)
   return net
end
