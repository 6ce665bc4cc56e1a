-- Torch's `image`. docs/reference/companions.md says what it holds and where it differs.

require 'cltorch.torch'

local image = require 'companions.image.files'
local PARTS = {'geometry', 'warps', 'colors', 'kernels', 'filters', 'tiling', 'drawing', 'samples', 'windows'}
for _, part in ipairs(PARTS) do
   for name, value in pairs(require('companions.image.' .. part)) do image[name] = value end
end

-- Under its other name, it leaves the global to Torch7's own rock.
if ... ~= 'companions.image' then _G.image = image end
return image
