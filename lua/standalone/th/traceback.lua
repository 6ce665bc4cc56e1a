-- The message handler of th. The frames of th and of the search for a module say nothing about the user's error.

return function(problem)
   if problem == nil then return nil end
   local text = debug.traceback(tostring(problem), 2)
   text = text:gsub("\n%s*%[C%]: in function 'error'\n[^\n]*cltorch.searcher%.lua[^\n]*", '')
   return (text:gsub("\n%s*%[C%]: in function 'xpcall'\n[^\n]*standalone.th.*", ''))
end
