-- Every class of Torch7's nn, on the device against the CPU.

local support = require 'spec.clnn.support'
local check = require 'clnn.test.check'
local Trial = require 'clnn.test.trial'

local withTorch7 = support.needing(it, pending)

local byClass, classes = {}, {}
local function gather(cases)
   for _, case in ipairs(cases) do
      local class = case.name:match '^[^/]*'
      if not byClass[class] then byClass[class], classes[#classes + 1] = {}, class end
      for _, variant in ipairs(check.variants(case)) do table.insert(byClass[class], variant) end
   end
end

gather(require 'spec.clnn.stock_cases')
local own = #classes
for _, group in ipairs(require 'clnn.test.groups') do gather(require('clnn.test.cases.' .. group)) end

describe('stock nn', function()
   for _, class in ipairs{unpack(classes, 1, own)} do
      withTorch7(class .. ' gives what the CPU gives', function()
         for _, case in ipairs(byClass[class]) do assert.is_nil(support.quietly(check.run, case)) end
      end)
   end

   withTorch7('CriterionTable gives the number and the gradient that the CPU gives', function()
      local cpu, device = nn.CriterionTable(nn.MSECriterion()), nn.ClCriterionTable(nn.MSECriterion())
      local input, target = torch.randn(4, 5), torch.randn(4, 5)
      assert.is_near(cpu:forward{input, target}, device:forward{input:cl(), target:cl()}, 1e-5)
      support.near(cpu:updateGradInput{input, target}[1], device:updateGradInput{input:cl(), target:cl()}[1])
   end)

   withTorch7('has a case for every layer and criterion, here or in clnn.test', function()
      local untested = {}
      for name in pairs(nn) do
         local class = torch.getmetatable('nn.' .. name)
         if class and class.cl and not byClass[name] and not name:find '^Cl%u' then untested[#untested + 1] = name end
      end
      table.sort(untested)
      -- Base classes, and clnn's own, which have their own specs.
      assert.are.same({'Container', 'Criterion', 'DataParallelTable', 'Module'}, untested)
   end)

   withTorch7('goes back to the CPU after running on the device, and keeps nothing of it', function()
      local faults = {}
      for _, class in ipairs(classes) do
         local case = byClass[class][1]
         if torch.getmetatable('nn.' .. class) and not class:find '^Cl%u' then
            local ran, problem = pcall(support.quietly, function()
               local trial = Trial.new(case, check.builder(case), 'device')
               trial:run()
               trial.module:double()
               assert(not torch.serialize(trial.module):find('torch.Cl', 1, true), 'it holds a ClTensor')
               trial.place = function(tensor) return tensor:clone() end
               trial:run()
            end)
            if not ran then faults[#faults + 1] = class .. ': ' .. problem:match '[^\n]*' end
         end
      end
      assert.are.same({}, faults)
   end)

   withTorch7('loads and runs without clnn after float()', function()
      local net, file = nn.Sequential():add(nn.LookupTable(9, 6)):add(nn.View(-1, 1, 5, 6)), os.tmpname()
      finally(function() os.remove(file) end)
      net:add(nn.SpatialConvolution(1, 2, 2, 3)):add(nn.SpatialBatchNormalization(2)):add(nn.ReLU(true))
      net:add(nn.SpatialMaxPooling(2, 2, 1, 1)):add(nn.Max(2)):add(nn.Reshape(8)):add(nn.Linear(8, 3)):cl()
      local criterion, input = nn.ClCrossEntropyCriterion(), torch.LongTensor(4, 5):random(9)
      local loss = criterion:forward(net:forward(input:cl()), torch.ClTensor{1, 2, 3, 1})
      net:backward(input:cl(), criterion:backward(net.output, torch.ClTensor{1, 2, 3, 1}))
      torch.save(file, {net:float(), criterion:float(), input})

      local status, output = require('spec.runtime.support').run('', '-e', ([[require 'nn'
         local net, criterion, input = unpack(torch.load %q)
         io.write(tostring(clnn), ' ', criterion:forward(net:forward(input), torch.FloatTensor{1, 2, 3, 1}))
      ]]):format(file))
      assert(status == 0, output)
      assert.is_near(loss, tonumber(output:match '^nil (%S+)'), 1e-5)
   end)
end)
