-- Runs the steps of a segment. The networks inside them then simply run, since the segment answers for them.

local graph = require 'clcore.graph'
local internal = require('cltorch_native').internal
local random = require 'cltorch.random'

local inner = {isRunning = false}

-- An interrupt can come at any instruction. So `work` tidies up by itself, and `cleanUp` does so if it is cut short.
local function protected(work, cleanUp, ...)
   local done, result = pcall(work, ...)
   if done then return result end
   cleanUp()
   error(result, 0)
end

local function stopRunning()
   inner.isRunning = false
end

local function run(network, range, values)
   inner.isRunning = true
   graph.runSteps(network, range.pass, values, range.first, range.last)
   stopRunning()
end

function inner.run(network, range, values)
   protected(run, stopRunning, network, range, values)
end

--- Runs the steps while their native calls are noted, and while a `watch` of functions is on, if there is one.
-- `tensors` are those that they may use. It gives the random keys that they drew.
function inner.runNoted(network, range, values, tensors, watch, expected)
   local function work()
      if watch then watch:start() end
      internal.startCapture(tensors, expected)
      local keys = random.noteKeys(run, network, range, values)
      internal.stopCapture()
      if watch then watch:stop() end
      return keys
   end
   return protected(work, function()
      internal.abandonCapture()
      random.noteKeys(stopRunning)
      if watch then watch:stop() end
   end)
end
-- Compiled code would keep the closures in there, and so their network, alive.
jit.off(inner.runNoted, true)

return inner
