-- Returns `torch`: Torch7's when it is installed, and otherwise the standalone host's.

local searcher = require 'cltorch.searcher'

if require('cltorch.mpi.launcher').overlooksEarlyFailures then
   require 'cltorch.mpi.atExit' 'cltorch.mpi.earlyFailure'
end

-- Torch7 is looked for, not tried, so that a broken one shows its own error.
if not (package.loaded.torch or searcher.findElsewhere 'torch') then
   if not package.searchpath('standalone.torch', package.path) then
      error('cltorch finds neither Torch7 nor its own standalone host on the Lua path: install cltorch again', 0)
   end
   searcher.standalone = true
end

-- Torch7's `require 'torch'` sets the global too, but not when the module is already loaded.
torch = require 'torch'
return torch
