--- The words of a string, as the keys of a table.
---@param words string
---@return table<string, true>
return function(words)
   local members = {}
   for word in words:gmatch '%S+' do members[word] = true end
   return members
end
