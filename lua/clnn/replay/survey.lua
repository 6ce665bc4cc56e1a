-- Finds which steps of a pass can be replayed, by comparing two runs of it. A step cannot if its module is not a stock
-- one, if it does more than queue operations, or if it is given other tensors each time, as when a script passes x[t].

local graph = require 'clcore.graph'
local internal = require('cltorch_native').internal
local ofDeviceTensor = require('clcore.elements').ofDeviceTensor
local Stretch = require 'clnn.replay.Stretch'

local survey = {}

-- Inputs are tensors, or tables of them a few levels deep.
local DEEPEST = 8

local function walk(value, visit, depth)
   if value == nil then return end
   visit(value)
   if type(value) == 'table' and not getmetatable(value) and (depth or 1) < DEEPEST then
      for _, item in ipairs(value) do walk(item, visit, (depth or 1) + 1) end
   end
end

-- The values that a step was given, and for each tensor among them a hash of the elements that it stands for.
-- The first `sourceCount` came from earlier steps, and the rest from fields.
local function fingerprint(network, pass, i, values)
   local seen = {count = 0, values = setmetatable({}, {__mode = 'v'}), hashes = {}}
   local function add(value)
      seen.count = seen.count + 1
      seen.values[seen.count] = value
      seen.hashes[seen.count] = ofDeviceTensor[getmetatable(value)] and internal.viewHash(value)
   end
   for _, source in ipairs(pass.sources[i]) do walk(values[source], add) end
   seen.sourceCount = seen.count
   pass.fields(network, i, function(holder, key) walk(holder[key], add) end, true)
   return seen
end

-- `replayed` is the set of objects that replayed steps give. Run in Lua they may be new each time, but not in a replay.
local function isSteady(earlier, later, first, last, replayed)
   for at = first, last do
      local value = later.values[at]
      if earlier.hashes[at] ~= later.hashes[at] or earlier.values[at] ~= value and not replayed[value] then
         return false
      end
   end
   return true
end

--- Runs a pass, and gives what `survey.second` needs to know of it.
function survey.first(network, pass, values)
   local prints = {}
   for i = 1, pass.count do
      graph.runSteps(network, pass, values, i, i)
      prints[i] = fingerprint(network, pass, i, values)
   end
   return prints
end

--- Runs the pass again, and gives for each step whether it can be replayed.
function survey.second(network, pass, values, prints)
   local canReplay, replayed = {}, {}
   for i = 1, pass.count do
      local isRecorded = Stretch.trial(network, pass, values, i)
      local earlier, later = prints[i], fingerprint(network, pass, i, values)
      if isRecorded and not pass.alwaysRuns[i] and earlier.count == later.count
         and isSteady(earlier, later, 1, later.sourceCount, replayed) then
         local own = setmetatable({}, {__index = replayed})
         walk(values[i], function(value) own[value] = type(value) == 'table' or type(value) == 'userdata' end)
         canReplay[i] = isSteady(earlier, later, later.sourceCount + 1, later.count, own)
         for value, isObject in pairs(canReplay[i] and own or {}) do replayed[value] = isObject end
      end
   end
   return canReplay
end

return survey
