-- CLTORCH_REPLAY=check: where a capture would be replayed, its steps run instead, and must do what a replay would.

local Capture = require 'clnn.replay.Capture'
local hostObjects = require 'clnn.replay.hostObjects'
local inner = require 'clnn.replay.inner'
local internal = require('cltorch_native').internal
local NIL = require('clnn.replay.Walk').NIL
local ofDeviceTensor = require('clcore.elements').ofDeviceTensor

-- Compiled code would keep the closures in this file alive, and with them a network.
jit.off(true, true)

local function copyOf(object)
   local copy = {}
   for key, value in next, object do copy[key] = value end
   return copy
end

-- For each table, what a replay would leave in it. A table or tensor that the replay would make is given by its number.
local function predict(capture, tables, tensors)
   local expected, isMade = {}, {}
   for number, object in ipairs(tables) do expected[number] = copyOf(object) end
   for i = 1, #capture.writes.madeLengths do expected[#tables + i] = {} end
   capture.writes:each(function(holder, key, kind, value)
      local found = ({tables = tables, tensors = tensors})[kind]
      if found and not found[value] then
         value = {kind = kind, number = value}
         isMade[value] = true
      elseif found then
         value = found[value]
      elseif value == NIL then
         value = nil
      end
      expected[holder][key] = value
   end)
   return expected, isMade
end

local function isAlike(value, wanted)
   if rawequal(value, wanted) or value ~= value and wanted ~= wanted then return true end
   local isOnHost = type(wanted) == 'userdata' and not ofDeviceTensor[getmetatable(wanted)]
   local description = isOnHost and hostObjects.describe(wanted)
   return description and hostObjects.matches(value, description)
end

-- Gives the name of the first field that is not as expected. What the steps have made is added to `found`.
local function findDifference(expected, isMade, found)
   local isOld = {}
   for _, list in pairs(found) do
      for _, object in ipairs(list) do isOld[object] = true end
   end
   local function matches(value, wanted)
      if not isMade[wanted] then return isAlike(value, wanted) end
      local list = found[wanted.kind]
      list[wanted.number] = list[wanted.number] or value
      local isOfKind = wanted.kind == 'tables' and type(value) == 'table' or ofDeviceTensor[getmetatable(value)]
      return isOfKind and not isOld[value] and rawequal(list[wanted.number], value)
   end
   for number, fields in ipairs(expected) do
      local object = found.tables[number]
      -- The table of values also has those that passed from step to step.
      for _, keys in ipairs{fields, number ~= Capture.VALUES and object or nil} do
         for key in next, keys do
            local isScratch = number == Capture.VALUES and key == 'current'
            if not isScratch and not matches(rawget(object, key), fields[key]) then
               return ('the field %s of a %s'):format(tostring(key), torch.type(object))
            end
         end
      end
   end
end

local function runAndCompare(capture, network, range, values, found)
   local expected, isMade = predict(capture, found.tables, found.tensors)
   local givenCount = #found.tensors
   local keys = inner.runNoted(network, range, values, found.tensors, nil, capture.native)
   local difference = findDifference(expected, isMade, found)
      or not hostObjects.allMatch(capture.writes.sizes, found.tables) and 'a storage of sizes'
   if difference then
      internal.abandonCapture()
      return difference
   end
   local made = {}
   for number = givenCount + 1, table.maxn(found.tensors) do made[#made + 1] = found.tensors[number] end
   local native = internal.finishCapture(made, keys)
   if not native then return 'whether they can be captured' end
   difference = internal.compareCaptures(capture.native, native)
   internal.dropCapture(native)
   return difference and 'their ' .. difference
end

--- It takes the place of `Capture.replay`.
return function(capture, network, range, values)
   local found = {tables = {network, values}, tensors = {}}
   if not capture:holds(found.tables, found.tensors) then return false end
   if not internal.captureFits(capture.native) then return false end
   local difference = runAndCompare(capture, network, range, values, found)
   if not difference then return true end
   error(('CLTORCH_REPLAY=check: steps %d to %d of %s of a %s differ from their replay in %s'):format(range.first,
      range.last, range.pass.method, torch.type(network), difference), 0)
end
