-- The native half of the unsup rock.

require 'cltorch.torch'
local elements = require 'clcore.elements'
local halves = require 'companions.halves'
local whenLoaded = require 'cltorch.whenLoaded'

--- Moves each element towards 0 by `amount`, and no further than 0.
local function shrinkage(tensor, amount)
   amount = tonumber(amount) or amount
   if type(amount) ~= 'number' or amount < 0 then
      halves.fail('shrinkage', 'the amount must be a number from 0 up, not %s', tostring(amount))
   end
   return tensor:csub(tensor:clone():clamp(-amount, amount))
end

local function addTo(place)
   for _, Tensor in elements.classes(place) do rawset(Tensor, 'shrinkage', shrinkage) end
end

addTo 'host'
whenLoaded('cltorch', function() addTo 'device' end)

-- The rock's Lua adds to this table.
rawset(_G, 'unsup', rawget(_G, 'unsup') or {})

return _G.unsup
