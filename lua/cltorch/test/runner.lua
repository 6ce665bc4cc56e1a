-- Runs the named cases of cltorch.test() and clnn.test(), with progress.

local elements = require 'clcore.elements'

local runner = {}

-- The element types that were asked for: 'all', one name such as 'half', or a list of those. Floats by default.
local function chosenTypes(package, types)
   if types == 'all' then return elements.all end
   -- The 2016 clnn.test took a boolean here, to print timings.
   if type(types) ~= 'table' then types = {type(types) == 'string' and types or 'float'} end
   local chosen = {}
   for i, name in ipairs(types) do
      chosen[i] = elements.named[tostring(name):gsub('^%l', string.upper)]
         or error(("%s.test: '%s' is not an element type, such as 'half' or 'long'"):format(package, name), 0)
   end
   return chosen
end

local function selected(package, cases, names)
   if names == nil then return cases end
   if type(names) == 'string' then names = {names} end
   if type(names) ~= 'table' then error(package .. '.test: expected a name or a list of names', 0) end
   local byName, known, chosen = {}, {}, {}
   for i, case in ipairs(cases) do byName[case.name], known[i] = case, case.name end
   for i, name in ipairs(names) do
      chosen[i] = byName[name] or error(("%s.test: there is no test named '%s'. The names are: %s")
         :format(package, tostring(name), table.concat(known, ' ')), 0)
   end
   return chosen
end

-- Each case starts from the same seed, so that it fails alone as it does among the others.
local function attempt(case, isOnDevice)
   torch.manualSeed(1)
   if isOnDevice then cltorch.manualSeedAll(1) end
   local outcome, reason = case.run()
   if isOnDevice then cltorch.synchronize() end
   return outcome, reason
end

-- The cases to run. With no arguments, those are all of the floats', and those of other types that have `isQuick`.
local function collect(package, casesOf, names, types)
   local cases = {}
   for _, element in ipairs(chosenTypes(package, types or not names and 'all')) do
      -- clnn has no cases for integers.
      local isFloat, known = element.host == 'Float', casesOf(element)
      for _, case in ipairs(#known > 0 and selected(package, known, names) or {}) do
         if isFloat or types or case.isQuick then
            local name = isFloat and case.name or ('%s (%s)'):format(case.name, element.host:lower())
            local lacksDoubles = element.host == 'Double' and not cltorch.hasDoubles()
            local function skip() return 'skipped', 'this device has no double precision' end
            table.insert(cases, {name = name, run = lacksDoubles and skip or case.run})
         end
      end
   end
   return cases
end

local function runCases(package, cases, isOnDevice)
   local hostState, defaultType = torch.getRNGState(), torch.getdefaulttensortype()
   local deviceState = isOnDevice and cltorch.getRNGState()
   local failures, skipped, timer = {}, 0, torch.Timer()
   for number, case in ipairs(cases) do
      io.write(('%3d/%d %-44s '):format(number, #cases, case.name))
      io.flush()
      torch.setdefaulttensortype 'torch.DoubleTensor'
      local ok, outcome, reason = pcall(attempt, case, isOnDevice)
      if not ok then
         failures[#failures + 1] = ('%s: %s'):format(case.name, tostring(outcome))
         io.write('FAILED\n')
         -- An error that the case left on the device must not be blamed on the next.
         if isOnDevice then pcall(cltorch.synchronize) end
      elseif outcome == 'skipped' then
         skipped = skipped + 1
         io.write(('skipped: %s\n'):format(reason))
      else
         io.write('ok\n')
      end
   end
   torch.setdefaulttensortype(defaultType)
   torch.setRNGState(hostState)
   if isOnDevice then cltorch.setRNGState(deviceState) end

   local passed = #cases - #failures - skipped
   io.write(('%d passed, %d failed, %d skipped, in %.1f s\n'):format(passed, #failures, skipped, timer:time().real))
   if #failures > 0 then
      error(('%s.test: %d of %d tests failed\n%s'):format(package, #failures, #cases, table.concat(failures, '\n')), 0)
   end
   return passed, skipped
end

--- `casesOf(element)` gives a list of `{name =, run =}`. A case fails by raising, and is skipped by returning
-- 'skipped', and why. Raises if any fails, and otherwise returns how many passed and how many were skipped.
function runner.run(package, casesOf, names, types)
   local cases = collect(package, casesOf, names, type(types) ~= 'boolean' and types or nil)
   local device = cltorch.getDevice()
   io.write(('Testing %s on device %d: %s\n'):format(package, device, cltorch.getDeviceProperties(device).deviceName))
   return runCases(package, cases, true)
end

--- Likewise for one list of cases that need no device.
function runner.runOnHost(package, cases, names)
   cases = selected(package, cases, names)
   io.write(('Testing %s on the host\n'):format(package))
   return runCases(package, cases, false)
end

return runner
