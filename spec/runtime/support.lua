-- Runs Lua in a process of its own, on the host that runs the specs.

local utils = require 'pl.utils'
local common = require 'spec.standalone.support'

local support = {}

--- Gives the exit status and the output. `before` holds variables or a wrapping command.
function support.run(before, ...)
   return common.shell(('%s scripts/th %s'):format(before, common.quote{...}))
end

--- Runs a function that has no upvalues, with clnn loaded, and asserts that it ends well and prints nothing.
function support.passes(before, body)
   local file = os.tmpname()
   assert(utils.writefile(file, ('require "clnn"; assert(loadstring(%q))()'):format(string.dump(body)), true))
   local status, output = support.run(before, file)
   os.remove(file)
   assert(status == 0 and output == '', ('exit status %d: %s'):format(status, output))
end

return support
