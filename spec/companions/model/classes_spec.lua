local cases = require 'spec.companions.model.cases'
local model = require 'cltorch.model'
local objects = require 'cltorch.model.objects'
local structure = require 'cltorch.model.structure'
local support = require 'spec.companions.model.support'
local Trace = require 'cltorch.model.onnx.trace'

local TOLERANCE = 1e-4

local function build(case)
   torch.manualSeed(1)
   local network = case.build()
   if case.expect then return network end
   network:float()
   for name, tensor in pairs((model.namedTensors(network))) do
      tensor:uniform(name:find 'running_var' and 0.5 or -1, 1)
   end
   network:evaluate()
   return network
end

-- Random tensors, nested as the sizes are.
local function draw(case, sizes)
   local source = (sizes:find ',' and '{%s}' or '%s'):format(sizes):gsub('[%dx]+', function(size)
      return ('torch.FloatTensor(%s)'):format((size:gsub('x', ',')))
   end)
   return Trace.map(loadstring('return ' .. source)(), function(tensor)
      return case.indices and tensor:random(case.indices) or tensor:uniform(case.positive and 0.5 or -1, 1)
   end)
end

local function forward(case, network, input, expect)
   input = Trace.map(input, function(tensor) return tensor:clone() end)
   if case.longs then input[case.longs] = input[case.longs]:long() end
   local output = support.quietly(expect or network.forward, network, input)
   return Trace.flatten(Trace.map(output, function(tensor) return tensor:float():clone() end))
end

describe('each exportable class', function()
   local folder, names = nil, objects.sortedKeys(cases)
   before_each(function() folder = support.newFolder() .. '/' end)
   after_each(function() paths.rmall(folder, 'yes') end)

   -- Runs `check` on every case, and fails with the list of those that fail.
   local function forAll(check)
      local failures = {}
      for _, name in ipairs(names) do
         local done, problem = pcall(check, name, cases[name])
         if not done then table.insert(failures, name .. ': ' .. tostring(problem)) end
      end
      assert(#failures == 0, table.concat(failures, '\n'))
   end

   if not torch._standalone then pending "has cases that Torch7's CPU cannot run (needs the standalone host)" end

   it('has a case', function()
      local rules, covered, missing = require 'cltorch.model.onnx.rules', {}, {}
      forAll(function(_, case)
         for _, entry in ipairs(structure.list(case.build())) do covered[objects.className(entry.module)] = true end
      end)
      require 'cltorch.model.reader'('spec/fixtures/rocks/networks.t7', function(contents)
         for className in pairs(contents.classes) do covered[className] = true end
      end)
      for _, classes in ipairs{rules.layers, rules.composites, model.equivalents} do
         for className in pairs(classes) do missing[#missing + 1] = not covered[className] and className or nil end
      end
      assert.same({}, missing)
   end)

   for engine, options in pairs(support.ENGINES) do
      support.withPython('gives the same outputs in ' .. engine, function()
         local problems = {}
         for _, name in ipairs(names) do
            local case = cases[name]
            problems[name] = select(2, pcall(function()
               local network = build(case)
               local settings = {input = case.sizes[1], portable = options.portable}
               support.quietly(model.save, folder .. name .. '.onnx', network, settings)
               for run = 1, options.portable and 1 or #case.sizes do
                  local input = draw(case, case.sizes[run])
                  local output = forward(case, network, input, case.expect)
                  support.saveRun(('%s%s.%d'):format(folder, name, run), input, output)
               end
            end))
         end
         support.assertAllAgree(folder, engine, names, problems)
      end)
   end

   it('gives the same outputs from a plain .t7 file', function()
      forAll(function(_, case)
         local network, input = build(case), draw(case, case.sizes[1])
         local options = {input = not case.longs and case.sizes[1] or nil}
         local classes = support.quietly(model.save, folder .. 'plain.t7', network, options).classes
         local bytes = support.read(folder .. 'plain.t7')
         assert(not (bytes:find 'Cuda' or bytes:lower():find 'cudnn' or bytes:find 'torch%.Cl'), 'it names a device')
         if case.expect and #classes > 0 then
            return assert(not model.equivalents[objects.className(network)], 'its equivalent was not used')
         end
         local loaded = torch.load(folder .. 'plain.t7')
         loaded:evaluate()
         local expected = forward(case, network, input, case.expect)
         for i, output in ipairs(forward(case, loaded, input)) do
            assert((output - expected[i]):abs():max() <= TOLERANCE, 'an output differs')
         end
      end)
   end)
end)
