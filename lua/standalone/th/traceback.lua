-- The message handler of th. The frames of th itself say nothing about the user's error, and are left out.

return function(problem)
   if problem == nil then return nil end
   return (debug.traceback(tostring(problem), 2):gsub("\n%s*%[C%]: in function 'xpcall'\n[^\n]*standalone.th.*", ''))
end
