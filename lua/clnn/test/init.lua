-- clnn.test: every layer on the current device, against values recorded from Torch7, against finite differences and,
-- where Torch7's nn is installed, against its CPU modules.

local check = require 'clnn.test.check'
local runner = require 'cltorch.test.runner'

-- The cases of one class are one test, which counts as skipped if this host cannot run one of them.
local function runAll(variants)
   local reason
   for _, variant in ipairs(variants) do
      local passed, outcome = pcall(check.run, variant, variant.record)
      if not passed then error(('%s: %s'):format(variant.key, outcome), 0) end
      reason = reason or outcome and ('%s: %s'):format(variant.key, outcome)
   end
   if reason then return 'skipped', reason end
end

local function collect()
   local tests, byName = {}, {}
   for _, group in ipairs(require 'clnn.test.groups') do
      local records = require('clnn.test.recorded.' .. group)
      for _, case in ipairs(require('clnn.test.cases.' .. group)) do
         local name = case.name:match '^[^/]*'
         if not byName[name] then
            byName[name] = {}
            tests[#tests + 1] = {name = name, run = function() return runAll(byName[name]) end}
         end
         for _, variant in ipairs(check.variants(case)) do
            variant.record = records[variant.key]
            table.insert(byName[name], variant)
         end
      end
   end
   return tests
end

return function(names)
   return runner.run('clnn', collect(), names)
end
