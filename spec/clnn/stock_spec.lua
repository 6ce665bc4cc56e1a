-- Every class of nn, against values recorded from Torch7's CPU.

local support = require 'spec.clnn.support'
local check = require 'clnn.test.check'
local Trial = require 'clnn.test.trial'
local records = require 'spec.fixtures.recorded.stock'

local lists = {(require 'spec.clnn.stock_cases')}
for _, group in ipairs(require 'clnn.test.groups') do table.insert(lists, (require('clnn.test.cases.' .. group))) end
local classes = support.byClass(unpack(lists))

describe('stock nn', function()
   for _, class in ipairs(support.byClass(lists[1])) do
      it(class.name .. ' gives what Torch7 gives', function()
         for _, case in ipairs(class) do assert.is_nil(support.quietly(check.run, case, records[case.key])) end
      end)
   end

   -- One for each way in which these modules are built: of maps, products, masks and indices, and as containers.
   for _, name in ipairs{'SoftSign', 'Bilinear', 'CMaxTable', 'Max', 'PartialLinear', 'Concat'} do
      local named, case = require('clcore.elements').named, classes[name][1]
      it(name .. ' runs in halves', function() assert.is_nil(check.run(case, records[case.key], named.Half)) end)
      support.itIf(cltorch.hasDoubles(), 'doubles')(name .. ' runs in doubles', function()
         assert.is_nil(check.run(case, records[case.key], named.Double))
      end)
   end

   it('PartialLinear in halves tells outputs past 2,048 apart', function()
      local layer, input = nn.PartialLinear(1, 5000, false), torch.ClHalfTensor{{1}}
      layer:parameters()[1]:zero()[4999] = 1
      assert.are.equal(4999, select(2, layer:clHalf():forward(input):max(2))[1][1])
      layer:setPartition(torch.LongTensor{4998, 4999, 5000})
      assert.are.same({{0, 1, 0}}, layer:forward(input):totable())
   end)

   it('takes integers on the device for floats', function()
      local ids = torch.ClLongTensor{3, 4}
      assert.are.equal(12.5, nn.ClMSECriterion():forward(ids, torch.ClTensor(2):zero()))
      support.near(torch.Tensor{0.6, 0.8}, nn.ClNormalize(2):forward(ids))
      support.near(torch.Tensor{{3, 4}}, nn.ClUnsqueeze(1):forward(ids))
   end)

   it('CriterionTable gives the host\'s number and gradient', function()
      local cpu, device = nn.CriterionTable(nn.MSECriterion()), nn.ClCriterionTable(nn.MSECriterion())
      local input, target = torch.randn(4, 5), torch.randn(4, 5)
      assert.is_near(cpu:forward{input, target}, device:forward{input:cl(), target:cl()}, 1e-5)
      support.near(cpu:updateGradInput{input, target}[1], device:updateGradInput{input:cl(), target:cl()}[1])
   end)

   it('has a case for every layer and criterion, here or in clnn.test', function()
      -- Base classes, and those of clnn and nngraph, which have their own specs.
      local exempt, untested = require 'pl.Set'{'Container', 'Criterion', 'Module', 'DataParallelTable', 'gModule',
         'DistributedDataParallel', 'ModuleFromCriterion'}, {}
      for name in pairs(nn) do
         local class = torch.getmetatable('nn.' .. name)
         if class and class.cl and not (classes[name] or exempt[name] or name:find '^Cl%u') then
            table.insert(untested, name)
         end
      end
      assert.are.same({}, untested)
   end)

   it('goes back to the host, and keeps nothing of the device', function()
      local faults = {}
      for _, class in ipairs(classes) do
         local case = class[1]
         if torch.getmetatable('nn.' .. class.name) and not class.name:find '^Cl%u' then
            local ran, problem = pcall(support.quietly, function()
               local trial = Trial.new(case, check.builder(case), {element = require('clcore.elements').named.Float})
               trial:run()
               trial.module:double()
               assert(not torch.serialize(trial.module):find('torch.Cl', 1, true), 'it holds a ClTensor')
               trial.place = function(tensor) return tensor:clone() end
               trial:run()
            end)
            if not ran then faults[#faults + 1] = class.name .. ': ' .. problem:match '[^\n]*' end
         end
      end
      assert.are.same({}, faults)
   end)

   it('loads and runs without clnn after float()', function()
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
