-- Lets the threads package share ClTensors between Lua states, as it shares CPU tensors. Its shared serializer has a
-- fixed list of types, so its two functions are wrapped, whether it is loaded before cltorch or after.

-- Runs `action` while the Cl classes are written and read as bare references.
local function byReference(action)
   return function(value)
      local saved = {}
      for _, name in ipairs{'torch.ClTensor', 'torch.ClStorage'} do
         local class = torch.getmetatable(name)
         saved[class] = {class.__factory, class.read, class.write}
         function class.__factory(file) return torch.pushudata(file:readDouble(), name) end
         function class.read() end
         function class.write(object, file) file:writeDouble(torch.pointer(object:retain())) end
      end
      local done, result = pcall(action, value)
      for class, plain in pairs(saved) do class.__factory, class.read, class.write = unpack(plain) end
      if not done then error(result, 0) end
      return result
   end
end

require 'cltorch.whenLoaded'('threads.sharedserialize', function(serializer)
   serializer.save, serializer.load = byReference(serializer.save), byReference(serializer.load)
end)
