-- The message handler of th. The frames of th and of the search for a module say nothing about the user's error.

local DEEPEST_SEARCHED = 20

local function isMethodOfAClass(frame)
   for class in pairs(debug.getregistry()) do
      if type(class) == 'table' and rawget(class, frame.name) == frame.func then return true end
   end
   return false
end

-- The name of a method that is running without its object, since it was called as in `net.forward(x)`.
local function methodWithoutObject()
   for level = 3, DEEPEST_SEARCHED do
      local frame = debug.getinfo(level, 'nf')
      if not frame then return nil end
      local parameter, self = debug.getlocal(level, 1)
      if frame.namewhat == 'field' and parameter == 'self' and isMethodOfAClass(frame) then
         local hasMethod, method = pcall(function() return self[frame.name] end)
         if not (hasMethod and method) then return frame.name end
      end
   end
end

return function(problem)
   if problem == nil then return nil end
   local message = tostring(problem)
   local method = message:find 'attempt to' and methodWithoutObject()
   if method then
      message = ('%s\n%s is a method: call it with a colon, as in object:%s()'):format(message, method, method)
   end
   local text = debug.traceback(message, 2)
   text = text:gsub("\n%s*%[C%]: in function 'error'\n[^\n]*cltorch.searcher%.lua[^\n]*", '')
   return (text:gsub("\n%s*%[C%]: in function 'xpcall'\n[^\n]*standalone.th.*", ''))
end
