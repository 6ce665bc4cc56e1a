-- A container as text.

local MAX_ENTRIES = 20

return function(name, container)
   local lines = {('%s[%d]{'):format(name, #container)}
   for key, value in pairs(container) do
      if #lines > MAX_ENTRIES then
         lines[#lines + 1] = '    ...'
         break
      end
      local label = ('    %s : '):format(tostring(key))
      lines[#lines + 1] = label .. tostring(value):gsub('\n', '\n' .. (' '):rep(#label))
   end
   return table.concat(lines, '\n') .. '\n}'
end
