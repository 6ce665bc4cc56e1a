-- bulkRandom(name, tensor, ...) draws `uniform` or `normal` for a large tensor in the native library, which gives the
-- values of the host's generator and advances it. It returns false if the caller must draw them in the usual way.

local drawByTwister = require('cltorch_native').internal.drawByTwister

-- Copying the generator's state out and back costs about as much as drawing this many values in the usual way.
local LEAST = 1024

local function draw(name, tensor, generator, first, second, surplus)
   first, second = first or 0, second or 1
   if type(first) ~= 'number' or type(second) ~= 'number' or surplus ~= nil then return false end
   if name == 'normal' and second <= 0 then return false end
   local state = torch.getRNGState(generator)
   if not drawByTwister(state, tensor, name == 'normal', first, second) then return false end
   torch.setRNGState(generator, state)
   return true
end

return function(name, tensor, ...)
   if tensor:nElement() < LEAST then return false end
   if torch.typename((...)) == 'torch.Generator' then return draw(name, tensor, ...) end
   return draw(name, tensor, torch._gen, ...)
end
