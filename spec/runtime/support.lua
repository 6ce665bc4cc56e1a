-- Runs Lua in a process of its own, on the host that runs the specs.

local utils = require 'pl.utils'
local common = require 'spec.standalone.support'

local support = {}

--- Gives the exit status and the output. `before` holds variables or a wrapping command.
function support.run(before, ...)
   return common.shell(('%s scripts/th %s'):format(before, common.quote{...}))
end

--- Runs a function that has no upvalues, with clnn loaded and a fixed seed. It must end well and print nothing.
function support.passes(before, body)
   local file = os.tmpname()
   local script = ('require "clnn"; torch.manualSeed(1); assert(loadstring(%q))()'):format(string.dump(body))
   assert(utils.writefile(file, script, true))
   local status, output = support.run(before, file)
   os.remove(file)
   assert(status == 0 and output == '', ('exit status %d: %s'):format(status, output))
end

return support
