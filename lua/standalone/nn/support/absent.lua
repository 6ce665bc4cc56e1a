-- Makes the listed `names`, which Torch7's package has and this one lacks, explain themselves when called.
-- Every other unknown name stays nil, so that a probe for a third party's class answers as it does in Torch7.
return function(package, packageName, names)
   local placeholders = {}
   for name in names:gmatch('%S+') do
      local message = ('%s.%s is not part of the standalone host: install Torch7 to use it'):format(packageName, name)
      placeholders[name] = setmetatable({}, {__call = function() error(message, 2) end})
   end
   return setmetatable(package, {__index = placeholders})
end
