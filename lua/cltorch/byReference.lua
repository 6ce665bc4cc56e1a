-- Writing and reading objects as bare references, to pass them between the Lua states of one process.

local ffi = require 'ffi'

local byReference = {}

-- The same type as Torch7's threads package uses, since that handles the device's classes itself under CUDA's names.
local ADDRESS = ffi.sizeof 'long' == 8 and 'Long' or 'Double'

--- How to share a tensor or storage class: `retain` gives an address that `adopt` takes over.
function byReference.torchObject(name)
   return {
      retain = function(object)
         object:retain()
         return torch.pointer(object)
      end,
      adopt = function(address) return torch.pushudata(address, name) end,
   }
end

local function doNothing() end

--- Wraps a function that serializes or deserializes. `sharingOf(name)` is asked once about each class, and says how
-- to share it, or gives nil for one that is to be copied.
function byReference.wrap(action, sharingOf)
   local methodsByClass = {}

   local function methodsOf(name)
      local sharing = sharingOf(name)
      return sharing and {
         function(file) return sharing.adopt(file['read' .. ADDRESS](file)) end,
         function(object, file) file['write' .. ADDRESS](file, sharing.retain(object)) end,
         doNothing,
      } or false
   end

   local function install(class, methods)
      local previous = {rawget(class, '__factory'), rawget(class, '__write'), rawget(class, '__read')}
      for i, key in ipairs{'__factory', '__write', '__read'} do rawset(class, key, methods[i]) end
      return previous
   end

   return function(value)
      local plain = {}
      -- torch.class enters each class in the registry, with its name. More may have come since the last call.
      for class, name in pairs(debug.getregistry()) do
         if type(class) == 'table' and type(name) == 'string' then
            if methodsByClass[class] == nil then methodsByClass[class] = methodsOf(name) end
            if methodsByClass[class] then plain[class] = install(class, methodsByClass[class]) end
         end
      end
      local done, result = pcall(action, value)
      for class, methods in pairs(plain) do install(class, methods) end
      if not done then error(result, 0) end
      return result
   end
end

return byReference
