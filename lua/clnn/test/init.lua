-- clnn.test: every layer on the current device, against its host path, against the host's own module, against values
-- recorded from Torch7, and against finite differences.

local check = require 'clnn.test.check'
local elements = require 'clcore.elements'
local runner = require 'cltorch.test.runner'

-- The cases of one class are one test, which counts as skipped if this nn cannot run one of them.
local function runAll(variants)
   local reason
   for _, variant in ipairs(variants) do
      local passed, outcome = pcall(variant.check)
      if not passed then error(('%s: %s'):format(variant.key, outcome), 0) end
      reason = reason or outcome and ('%s: %s'):format(variant.key, outcome)
   end
   if reason then return 'skipped', reason end
end

-- A run with no arguments tries these in halves and in doubles too. They build few kernels for each type.
local QUICK = {ReLU = true, Tanh = true, MSECriterion = true, LogSoftMax = true}

local function collect(element, isOnHost)
   if not element.isFloating then return {} end
   local tests, byName = {}, {}
   local function add(cases, records)
      for _, case in ipairs(cases) do
         local name = case.name:match '^[^/]*'
         if not byName[name] then
            byName[name] = {}
            local function run() return runAll(byName[name]) end
            tests[#tests + 1] = {name = name, run = run, isQuick = QUICK[name]}
         end
         for _, variant in ipairs(case.needsFloats and element.host == 'Half' and {} or check.variants(case)) do
            function variant.check()
               if isOnHost then return check.onHost(variant, records and records[variant.key]) end
               if records then return check.run(variant, records[variant.key], element) end
               return check.runUnrecorded(variant, element)
            end
            table.insert(byName[name], variant)
         end
      end
   end
   for _, group in ipairs(require 'clnn.test.groups') do
      add(require('clnn.test.cases.' .. group), require('clnn.test.recorded.' .. group))
   end
   add(require 'clnn.test.unrecorded')
   return tests
end

local test = {}

function test.onDevice(names, types)
   return runner.run('clnn', collect, names, types)
end

--- The same cases on the standalone host's DoubleTensors, with no device.
function test.onHost(names)
   return runner.runOnHost('nn', collect(elements.named.Double, true), names)
end

return test
