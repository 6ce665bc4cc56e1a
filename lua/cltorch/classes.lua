-- Makes Torch classes of the native tensors and storages: `Cl` in either host, and the standalone host's own types.
-- This runs while the standalone `torch` is still loading, so it uses the global and requires no host.

local native = require 'cltorch_native'
local bridge = require 'cltorch.bridge'

local classes = {}

native.connect(bridge.describe, bridge.resize, bridge.longStorage)

-- Each adds the methods that are written in Lua, given the two metatables and the name of the element type.
local extensions = {
   require 'cltorch.methods.indexing',
   require 'cltorch.methods.operators',
   require 'cltorch.methods.conversions',
   require 'cltorch.methods.serialization',
   require 'cltorch.methods.apply',
   require 'cltorch.methods.lapack',
   require 'cltorch.methods.splitting',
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

--- Defines torch.<element>Tensor and torch.<element>Storage, and returns their metatables.
function classes.define(element)
   local Tensor, Storage = newClass('torch.' .. element .. 'Tensor'), newClass('torch.' .. element .. 'Storage')
   local methods, functions, storageMethods = native.bind(element, Tensor, Storage)
   install(Tensor, methods)
   install(Storage, storageMethods)
   Tensor.torch = functions
   for _, extend in ipairs(extensions) do extend(Tensor, Storage, element) end
   return Tensor, Storage
end

return classes
