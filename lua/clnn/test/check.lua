-- Checks one case on the device. A case is a table with these fields, of which the first and some others are needed:
--
--   name          'Class' or 'Class/variant'
--   arguments     for nn.Class; or `build`, a function that returns the module on the CPU
--   input         sizes, a list of inputs, or function(draw) that returns one: see values.lua. Long and Byte tensors
--                 are indices and masks: they have no gradient, and go to the device unless `hostIndices` is set
--   inputs        several of those, each of which is tried
--   range         {low, high} for the numbers of an input that is given by its sizes
--   target        for a criterion: as `input`, or a number
--   direct        the same layer as calls of THNN, which is checked as well: see direct.lua
--   state         names of further fields to compare after the forward pass
--   finish        function(module) that runs last, and returns a list of further tensors to compare
--   tolerance     relative to the largest value; 1e-4 unless given
--   scale         for the backward pass; 0.75 unless given
--   startsAtZero  the parameters' gradients start at zero, and not at random values
--   needsFloats   halves are too coarse for its data
--   contiguous, noGradInput, noDifferences, keepParameters
--                 leave out: the run on scattered tensors, gradInput, finite differences, all to do with parameters

local Trial = require 'clnn.test.trial'
local elements = require 'clcore.elements'
local direct = require 'clnn.test.direct'
local kernels = require 'clnn.test.kernels'
local values = require 'clnn.test.values'

local check = {}

local FLOAT = elements.named.Float
-- Relative to the largest value. The records have 7 digits.
local HALF_TOLERANCE, DOUBLE_TOLERANCE, RECORD_TOLERANCE = 1e-2, 1e-9, 2e-6

--- A copy of the case for each of its inputs, each with its own `key`.
function check.variants(case)
   local variants = {}
   for i, input in ipairs(case.inputs or {case.input}) do
      variants[i] = setmetatable({input = input, key = case.name .. (i > 1 and '#' .. i or '')}, {__index = case})
   end
   return variants
end

function check.builder(case)
   return case.build or function()
      local name, arguments = case.name:match '^[^/]*', case.arguments or {}
      if not rawget(nn, name) then error('it has no ' .. name, 0) end
      return nn[name](unpack(arguments, 1, table.maxn(arguments)))
   end
end

--- The results of the host's own module, on DoubleTensors.
function check.onCpu(case)
   return Trial.new(case, check.builder(case)):run()
end

function check.digests(results)
   local digests = {}
   for i, result in ipairs(results) do digests[i] = values.digest(result[2]) end
   return digests
end

local function mismatch(results, wanted, differ)
   if #results ~= #wanted then return ('there are %d results, not %d'):format(#results, #wanted) end
   for i, result in ipairs(results) do
      local difference = differ(result[2], wanted[i])
      if difference then return result[1] .. ' ' .. difference end
   end
end

local function againstRecord(case, results, record, tolerance)
   return mismatch(results, record, function(got, wanted)
      return values.digestsDiffer(values.digest(got), wanted, case.tolerance or tolerance or 1e-4)
   end)
end

local function onDevice(case, build, element, record, reference)
   local isHalf, isDouble = element.host == 'Half', element.host == 'Double'
   local source, tolerance = 'the CPU', case.tolerance or isDouble and DOUBLE_TOLERANCE or 1e-4
   -- Rounding the data to halves moves corners and makes ties, so the reference is floats on that same data.
   if isHalf then
      source, tolerance, record = 'floats', HALF_TOLERANCE, nil
      reference = Trial.new(case, build, {element = FLOAT, fitsHalves = true}):run()
   end
   for _, layout in ipairs{'contiguous', not case.contiguous and 'scattered' or nil} do
      local way = {element = element, isScattered = layout == 'scattered', fitsHalves = isHalf}
      local trial = Trial.new(case, build, way)
      local results = kernels.againstHostPaths(tolerance, function() return trial:run() end)
      local function expect(against, difference)
         if difference then error(('against %s, on %s tensors: %s'):format(against, layout, difference), 0) end
      end
      expect(source, reference and mismatch(results, reference, function(got, wanted)
         return values.tensorsDiffer(got, wanted[2], tolerance)
      end))
      expect('the values recorded from Torch7',
         record and againstRecord(case, results, record, isDouble and RECORD_TOLERANCE))
      if layout == 'contiguous' and not case.noDifferences and not isHalf then trial:checkSlopes() end
   end
end

--- For the standalone host. Raises unless its tensors give the recorded values, if there are any, and the slopes of
-- finite differences.
function check.onHost(case, record)
   local builds = {case.direct and function() return direct(case.direct) end}
   if record or not case.direct then table.insert(builds, check.builder(case)) end
   for _, build in ipairs(builds) do
      local trial = Trial.new(case, build)
      local results = trial:run()
      local difference = record and againstRecord(case, results, record, RECORD_TOLERANCE)
      if difference then error('against the values recorded from Torch7, on host tensors: ' .. difference, 0) end
      if not case.noDifferences then trial:checkSlopes() end
   end
end

-- An nn older than the recorded one may lack a class, take other arguments or give other values. That is a reason to
-- skip there, and a failure anywhere else. FeatureLPPooling is the last class that nn gained.
local function excuse(problem)
   if rawget(nn, 'FeatureLPPooling') then error(problem, 0) end
   return problem:match '[^\n]*'
end

--- Raises if a result is wrong. Returns a reason if the installed nn is too old for a part of the check.
function check.run(case, record, element)
   assert(record, 'nothing is recorded')
   element = element or FLOAT
   if case.direct then onDevice(case, function() return direct(case.direct) end, element, record) end

   local works, cpu = pcall(check.onCpu, case)
   if not works then return excuse('this nn cannot run it: ' .. tostring(cpu)) end
   local difference = againstRecord(case, cpu, record)
   local reason = difference and excuse("this nn's CPU disagrees with the recorded values: " .. difference)
   -- An older nn approximates `exp` even in doubles, so there the record is the better reference.
   local isApproximate = not reason and element.host == 'Double' and not rawget(nn, 'FeatureLPPooling')
   onDevice(case, check.builder(case), element, not reason and record, not isApproximate and cpu or nil)
   return reason
end

--- The same for a case that has nothing recorded, and is either a class or a `direct`.
function check.runUnrecorded(case, element)
   if case.direct then return onDevice(case, function() return direct(case.direct) end, element) end
   onDevice(case, check.builder(case), element, nil, check.onCpu(case))
end

return check
