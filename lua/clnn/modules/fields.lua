-- Reads the arguments of a THNN operation out of a module.

-- What modules that were saved by an early nn lack.
local DEFAULTS = {padT = 0, padW = 0, padH = 0, adjW = 0, adjH = 0}

--- `fields 'kW kH'` is a function that returns `module.kW, module.kH`, and then its other arguments.
return function(text)
   local names = {}
   for name in text:gmatch('%S+') do names[#names + 1] = name end
   local function from(i, module, ...)
      local name = names[i]
      if not name then return ... end
      return module[name] or DEFAULTS[name], from(i + 1, module, ...)
   end
   return function(module, ...) return from(1, module, ...) end
end
