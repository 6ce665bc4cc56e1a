-- A short list of the items that were used last, the latest first.

local Recent = {}
Recent.__index = Recent

-- A network may take turns between several states, such as training and evaluation.
local USUAL_LENGTH = 4

function Recent.new(length)
   return setmetatable({length = length or USUAL_LENGTH}, Recent)
end

--- The position of an item, or nil.
function Recent:find(item)
   for i = 1, #self do
      if self[i] == item then return i end
   end
end

--- Moves an item to the front, or adds it there. The oldest may drop out.
function Recent:use(item)
   for i = self:find(item) or math.min(#self + 1, self.length), 2, -1 do self[i] = self[i - 1] end
   self[1] = item
end

return Recent
