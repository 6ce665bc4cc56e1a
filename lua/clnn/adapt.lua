-- Fits the loaded nn to the device, as each class's description says. The standalone host has done a part of that.

local descriptions = require 'clcore.nn.descriptions'
local install = require 'clcore.nn.install'
local integers = require 'clnn.integers'
local override = require 'clnn.override'
local wrap = require 'clcore.nn.wrap'

if not torch._standalone then
   -- The nn of 2016 keeps operations in the tensors' table `nn`, as rocks such as nnx do too. Its own modules are what
   -- later versions would take for old ones.
   local operations = torch.getmetatable('torch.FloatTensor').nn or {}
   require(operations.SpatialConvolutionMap_updateOutput and 'clnn.nn2016' or 'clcore.nn.older')
end

for name, description in pairs(descriptions) do
   local class = torch.getmetatable('nn.' .. name)
   if class and not torch._standalone then
      override.methods('nn.' .. name, description.methods or {}, description.when)
      wrap.methods(class, description.torch7 or {})
      install(class, description)
   end
   if class and description.integers then wrap.methods(class, integers.wrappers(class, description.integers)) end
end
