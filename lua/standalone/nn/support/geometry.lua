-- The window, stride and padding of convolutions and poolings.
local geometry = {}

-- Makes a function that returns a module's named fields, in order.
function geometry.fields(names)
   return assert(loadstring('local self = ... return ' .. names:gsub('%S+', 'self.%0,'):sub(1, -2)))
end

-- ', a,b' for each group of fields in which one differs from the group's default; nil for a default means always.
function geometry.describe(module, ...)
   local text = ''
   for _, group in ipairs{...} do
      local values, shown = {}, false
      for i, field in ipairs(group) do
         values[i] = module[field] or 0
         shown = shown or values[i] ~= group.default
      end
      if shown then text = text .. ', ' .. table.concat(values, ',') end
   end
   return text
end

return geometry
