-- clnn.test: every layer on the current device, against values recorded from Torch7, against finite differences and,
-- where Torch7's nn is installed, against its CPU modules.

local check = require 'clnn.test.check'
local runner = require 'cltorch.test.runner'

-- The cases of one class are one test, which counts as skipped if this host cannot run one of them.
local function runAll(variants, element)
   local reason
   for _, variant in ipairs(variants) do
      local passed, outcome = pcall(check.run, variant, variant.record, element)
      if not passed then error(('%s: %s'):format(variant.key, outcome), 0) end
      reason = reason or outcome and ('%s: %s'):format(variant.key, outcome)
   end
   if reason then return 'skipped', reason end
end

-- A run with no arguments tries these in halves and in doubles too. They build few kernels for each type.
local QUICK = {ReLU = true, Tanh = true, MSECriterion = true, LogSoftMax = true}

local function collect(element)
   if not element.isFloating then return {} end
   local tests, byName = {}, {}
   for _, group in ipairs(require 'clnn.test.groups') do
      local records = require('clnn.test.recorded.' .. group)
      for _, case in ipairs(require('clnn.test.cases.' .. group)) do
         local name = case.name:match '^[^/]*'
         if not byName[name] then
            byName[name] = {}
            local function run() return runAll(byName[name], element) end
            tests[#tests + 1] = {name = name, run = run, isQuick = QUICK[name]}
         end
         for _, variant in ipairs(case.needsFloats and element.host == 'Half' and {} or check.variants(case)) do
            variant.record = records[variant.key]
            table.insert(byName[name], variant)
         end
      end
   end
   return tests
end

return function(names, types)
   return runner.run('clnn', collect, names, types)
end
