-- Runs specs where there is no Unix shell that could start this th: on Windows, and under an emulator.
-- A spec that needs the shell is reported as pending. Usage: th spec/portability/specs.lua [BUSTED_ARGUMENT...]

require 'cltorch'
local sys = require 'sys'

-- busted takes these from two C rocks, which the archive does not hold.
package.loaded.system = {gettime = sys.clock, monotime = sys.clock, sleep = sys.sleep}
package.loaded.term = {isatty = torch.isatty}

-- Only busted's core can mark the running test as pending, and busted does not hand it out.
local core
local newCore = require 'busted.core'
package.loaded['busted.core'] = function()
   core = newCore()
   return core
end

local support = require 'spec.support'
function support.shell()
   local isInTest = core.context.get().descriptor == 'it'
   if isInTest then core.pending 'needs a Unix shell' end
   return 127, ''
end

function support.hasCommand() return false end

dofile 'spec/run.lua'
