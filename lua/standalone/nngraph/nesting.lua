-- nn's helpers for nested tables of tensors, under the names by which other rocks ask nngraph for them.
local utils = require('nn').utils

local function cloneNested(nested)
   return (utils.recursiveCopy(nil, nested))
end

return {
   cloneNested = cloneNested,
   resizeNestedAs = utils.recursiveResizeAs,
   copyNested = utils.recursiveCopy,
   fillNested = utils.recursiveFill,
   addNestedTo = utils.recursiveAdd,
}
