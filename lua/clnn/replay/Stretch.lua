-- Consecutive steps of a pass, whose operations are recorded once and then queued again without running their Lua.

local graph = require 'clcore.graph'
local internal = require('cltorch_native').internal
local random = require 'cltorch.random'
local Snapshot = require 'clnn.replay.Snapshot'

local Stretch = {isRecording = false}
Stretch.__index = Stretch

local NO_KEYS = {}

function Stretch.new(pass, first, last)
   -- The keys of the values that come in from outside the stretch, and of those that go out.
   local imports, exports, isListed = {}, {}, {}
   local function add(list, key)
      if not isListed[key] then list[#list + 1], isListed[key] = key, true end
   end
   local function isInside(key) return type(key) == 'number' and key >= first and key <= last end
   for i = first, pass.count do
      for _, key in ipairs(pass.sources[i]) do
         if isInside(i) ~= isInside(key) then add(isInside(i) and imports or exports, key) end
      end
   end
   if isInside(pass.last) then add(exports, pass.last) end
   return setmetatable({pass = pass, first = first, last = last, imports = imports, exports = exports}, Stretch)
end

-- An object that drops a recording when it is collected.
local function ownerOf(recording)
   local owner = newproxy(true)
   getmetatable(owner).__gc = function() internal.dropRecording(recording) end
   return owner
end

-- Runs steps. If they could be recorded, gives the recording, how many keys it draws, and snapshots before and after.
local function record(network, pass, values, first, last)
   local before = Snapshot.take(network, pass, values, first, last)
   if not before then return graph.runSteps(network, pass, values, first, last) end
   Stretch.isRecording = true
   internal.startRecording()
   local keys, done, problem = random.noteKeys(pcall, graph.runSteps, network, pass, values, first, last)
   internal.stopRecording()
   Stretch.isRecording = false
   if not done then error(problem, 0) end
   local after, tensors = Snapshot.take(network, pass, values, first, last)
   return after and internal.finishRecording(tensors, keys), #keys, before, after
end

--- Runs one step, and says whether it could be recorded.
function Stretch.trial(network, pass, values, i)
   local recording = record(network, pass, values, i, i)
   if recording then internal.dropRecording(recording) end
   return recording ~= nil
end

--- Runs the steps, and keeps a recording of them if that is possible.
function Stretch:record(network, values)
   self.recording, self.owner, self.snapshot = nil, nil, nil
   local recording, keyCount, before, after = record(network, self.pass, values, self.first, self.last)
   if not recording then return end
   -- A run that changed a module's settings may not be like the next.
   if not before:isLike(after) then return internal.dropRecording(recording) end
   self.recording, self.owner, self.snapshot, self.keyCount = recording, ownerOf(recording), after, keyCount
   self.values, self.isNil = setmetatable({}, {__mode = 'v'}), {}
   for _, list in ipairs{self.imports, self.exports} do
      for _, key in ipairs(list) do self.values[key], self.isNil[key] = values[key], values[key] == nil end
   end
end

--- Does what the steps would, if nothing has changed since they were recorded. Otherwise it gives false.
function Stretch:replay(values)
   if not self.recording then return false end
   local recorded, imports, exports = self.values, self.imports, self.exports
   for i = 1, #imports do
      local key = imports[i]
      if values[key] ~= recorded[key] or (values[key] == nil) ~= self.isNil[key] then return false end
   end
   for i = 1, #exports do
      local key = exports[i]
      values[key] = recorded[key]
      if (values[key] == nil) ~= self.isNil[key] then return false end
   end
   local keys = self.keyCount > 0 and random.nextKeys(self.keyCount) or NO_KEYS
   if not (self.snapshot:holds() and internal.replay(self.recording, keys)) then return false end
   if self.keyCount > 0 then random.skipKeys(self.keyCount) end
   return true
end

return Stretch
