-- Runs a step of the doctor in a process of its own, which a driver may crash or hang without ending the report.

local internal = require('cltorch_native').internal

local child = {}

-- `require(module)[name]()`, on a device if one is given. A crash would lose buffered output.
local function call(module, name, device)
   return table.concat({
      "io.stdout:setvbuf 'no'",
      ('package.path, package.cpath = %q, %q'):format(package.path, package.cpath),
      "require 'cltorch'",
      device and ('cltorch.setAllowNonGpus(1) cltorch.setDevice(%d)'):format(device) or '',
      ('local done, problem = pcall(require(%q)[%q])'):format(module, name),
      "if not done then io.write('error: ', tostring(problem), '\\n') os.exit(1) end",
   }, ' ')
end

--- Gives all that the function printed, and what went wrong if something did.
function child.run(module, name, device, seconds)
   local output, ending = internal.runChild(call(module, name, device), seconds)
   if not ending then return output end
   local before, problem = ('\n' .. output):match '^(.*)\nerror: (.-)%s*$'
   if problem and ending:find ': 1$' then return before:sub(2), problem end
   return output, 'the process ' .. ending
end

child.isPossible = internal.canRunChild

return child
