-- Makes Torch classes of the native tensors and storages: the device's, and the standalone host's own.
-- This runs while the standalone `torch` is still loading, so it uses the global and does not require it.

local native = require 'cltorch_native'
local bridge = require 'clcore.bridge'
local elements = require 'clcore.elements'

local classes = {}

native.connect(bridge.describe, bridge.resize, bridge.longStorage, require('clcore.errors').position)

-- Each adds the methods that are written in Lua, given the two metatables and what their names start with.
local extensions = {
   require 'clcore.methods.indexing',
   require 'clcore.methods.operators',
   require 'clcore.methods.conversions',
   require 'clcore.methods.serialization',
   require 'clcore.methods.apply',
   require 'clcore.methods.lapack',
   require 'clcore.methods.splitting',
}

local function newClass(name)
   local class
   local function factory() return class.new() end
   class = torch.newmetatable(name, nil, function(...) return class.new(...) end, native.release, factory)
   return class
end

local function install(class, methods)
   for name, method in pairs(methods) do rawset(class, name, method) end
end

--- Defines torch.<prefix>Tensor and torch.<prefix>Storage, and returns their metatables.
function classes.define(prefix)
   local Tensor, Storage = newClass('torch.' .. prefix .. 'Tensor'), newClass('torch.' .. prefix .. 'Storage')
   local methods, functions, storageMethods = native.bind(prefix, Tensor, Storage)
   install(Tensor, methods)
   install(Storage, storageMethods)
   Tensor.torch = functions
   for _, extend in ipairs(extensions) do extend(Tensor, Storage, prefix) end
   return Tensor, Storage
end

--- Defines the device's classes, unless an earlier load of cltorch has.
function classes.defineForDevice()
   for _, element in ipairs(elements.all) do
      local name = 'torch.' .. element.device
      if not torch.getmetatable(name .. 'Tensor') then classes.define(element.device) end
      elements.ofDeviceTensor[torch.getmetatable(name .. 'Tensor')] = element
      elements.ofDeviceStorage[torch.getmetatable(name .. 'Storage')] = element
   end
end

return classes
