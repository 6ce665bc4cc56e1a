-- Brings modules that an older nn saved up to date as they are read, by their classes' `laterFields` and `upgrade`. The
-- standalone host's nn loads this file, and clnn applies it to Torch7's.

local descriptions = require 'clcore.nn.descriptions'

local function upgrade(object)
   local class = getmetatable(object)
   while class do
      local name = (rawget(class, '__typename') or ''):match '^nn%.(.*)'
      local description = descriptions[name] or {}
      for field, value in pairs(description.laterFields or {}) do
         if object[field] == nil then
            if type(value) == 'function' then value = value(object) end
            object[field] = value
         end
      end
      if description.upgrade then description.upgrade(object) end
      class = getmetatable(class)
   end
end

-- Criteria have no `read` of their own, and are read as modules are.
local read = nn.Module.read
function nn.Module:read(file, version)
   read(self, file, version)
   upgrade(self)
   local sample = torch.isTensor(self.weight) and self.weight or self.output
   if not self._type and torch.isTensor(sample) then self._type = torch.type(sample) end
end

function nn.Criterion:read(file)
   read(self, file)
   upgrade(self)
end

-- Classes that nn has dropped. Each can only be read, and then turns into modules of today.
local function retired(name, successor)
   if torch.getmetatable(name) then return end
   torch.class(name, 'nn.Module', {}).read = function(self, file)
      read(self, file)
      local module = successor(self)
      for field in pairs(self) do self[field] = nil end
      for field, value in pairs(module) do self[field] = value end
      torch.setmetatable(self, torch.type(module))
      upgrade(self)
   end
end

-- These two took planes x height x width x samples.
local function withSamplesLast(old, module)
   local net = nn.Sequential():add(nn.Transpose({3, 4}, {2, 3}, {1, 2})):add(module)
   return net:add(nn.Transpose({1, 2}, {2, 3}, {3, 4})):type(torch.type(old.output))
end

retired('nn.SpatialConvolutionCUDA', function(old)
   local module = nn.SpatialConvolution(old.nInputPlane, old.nOutputPlane, old.kW, old.kH, old.dW, old.dH, old.padding)
   module:type(torch.type(old.weight)).weight:copy(old.weight:permute(4, 1, 2, 3))
   module.bias:copy(old.bias)
   return withSamplesLast(old, module)
end)

retired('nn.SpatialMaxPoolingCUDA', function(old)
   return withSamplesLast(old, nn.SpatialMaxPooling(old.kW, old.kH, old.dW, old.dH))
end)

retired('nn.VolumetricDeconvolution', function(old)
   local module = torch.factory('nn.VolumetricFullConvolution')()
   for field, value in pairs(old) do module[field] = value end
   return module
end)
