-- The threads package: pools of threads, each with a Lua state of its own.

require 'cltorch.torch'
local primitives = require 'companions.threads.primitives'
local Threads = require 'companions.threads.threads'

local threads = {
   Threads = Threads,
   Thread = primitives.Thread,
   Mutex = primitives.Mutex,
   Condition = primitives.Condition,
   safe = require 'companions.threads.safe',
}

-- In the package's first versions, the module was the class of pools.
return setmetatable(threads, {__index = Threads, __call = function(_, ...) return Threads(...) end})
