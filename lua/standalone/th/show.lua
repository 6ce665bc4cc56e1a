-- The `print` of th, which opens up tables and gives the sizes of the tensors inside them.

local show = {
   depth = 5,
   copy = nil, -- a file that gets what is printed, too
}

function show.summary(value)
   local name = torch.typename(value)
   if type(value) == 'string' then return '"' .. value .. '"' end
   if torch.isStorage(value) then return ('%s - size: %d'):format(name:match '[^.]*$', value:size()) end
   if not torch.isTensor(value) then return tostring(value) end
   local size = value:dim() == 0 and 'empty' or 'size: ' .. table.concat(value:size():totable(), 'x')
   return name:match '[^.]*$' .. ' - ' .. size
end

-- Numbers first, in order, and then the rest by name.
local function sortedKeys(entries)
   local keys = {}
   for key in pairs(entries) do keys[#keys + 1] = key end
   table.sort(keys, function(a, b)
      if type(a) ~= type(b) then return type(a) < type(b) end
      if type(a) == 'number' then return a < b end
      return tostring(a) < tostring(b)
   end)
   return keys
end

local function addTable(lines, entries, indent, depth)
   lines[#lines + 1] = indent .. '{'
   for _, key in ipairs(sortedKeys(entries)) do
      local value, start = rawget(entries, key), indent .. '  ' .. tostring(key) .. ' : '
      if type(value) ~= 'table' then
         lines[#lines + 1] = start .. show.summary(value)
      elseif next(value) == nil or depth <= 1 then
         lines[#lines + 1] = start .. (next(value) == nil and '{}' or '{...}')
      else
         lines[#lines + 1] = start
         addTable(lines, value, indent .. '    ', depth - 1)
      end
   end
   lines[#lines + 1] = indent .. '}'
   return lines
end

local function describe(value)
   local class = debug.getmetatable(value)
   if type(value) ~= 'table' or class and rawget(class, '__tostring') then return tostring(value) end
   return next(value) == nil and '{}' or table.concat(addTable({}, value, '', show.depth), '\n')
end

function show.print(...)
   local texts = {}
   for i = 1, select('#', ...) do texts[i] = describe((select(i, ...))) end
   io.stdout:write(table.concat(texts, '\t'), '\n')
   io.stdout:flush()
   if show.copy then show.copy:write(table.concat(texts, '\t'), '\n') end
end

return show
