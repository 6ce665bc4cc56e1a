-- Stands in for fblualib's debugger, which many programs require and never enter.

local debugger = {}

--- Prints the stack, and runs the lines that are typed until `cont`.
function debugger.enter()
   io.stderr:write(debug.traceback('fb.debugger: type Lua, or cont to go on', 2), '\n')
   debug.debug()
end

return debugger
