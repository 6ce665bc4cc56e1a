-- Layers on host tensors need no device. Each test has a process of its own, which can find no driver.

local support = require 'spec.support'
local passes = require('spec.runtime.support').passes

local NO_DRIVER = 'CLTORCH_OPENCL_LIBRARY=/nonexistent OCL_ICD_VENDORS=/nonexistent OCL_ICD_FILENAMES='
local itStandalone = support.itStandalone

describe('with no driver', function()
   itStandalone('nn.test passes, and reaches every operation of THNN', function()
      passes(NO_DRIVER, function()
         local unreached = {}
         for name, operation in pairs(torch.DoubleTensor.THNN) do unreached[operation] = name end
         jit.off()
         debug.sethook(function() unreached[debug.getinfo(2, 'f').func] = nil end, 'c')
         local passed, skipped = require('spec.support').quietly(nn.test)
         debug.sethook()
         assert(passed > 80 and skipped == 0)
         assert(not next(unreached), select(2, next(unreached)))
      end)
   end)

   -- stock_spec.lua checks that every other class has one of these cases.
   itStandalone('the layers that are made of tensor methods give what Torch7 gives', function()
      passes(NO_DRIVER, function()
         local check, records = require 'clnn.test.check', require 'spec.fixtures.recorded.stock'
         for _, case in ipairs(require 'spec.clnn.stock_cases') do
            for _, variant in ipairs(check.variants(case)) do
               local ran, problem = pcall(require('spec.support').quietly, check.onHost, variant, records[variant.key])
               assert(ran, variant.key .. ': ' .. tostring(problem))
            end
         end
      end)
   end)

   it("every class of cudnn's runs in floats and in doubles, and they agree", function()
      passes(NO_DRIVER, function()
         require 'cudnn'
         local values, untried = require 'clnn.test.values', {}
         for name in pairs(cudnn) do
            local class = torch.getmetatable('cudnn.' .. name)
            untried[name] = class and class.forward
         end
         for _, case in ipairs(require 'spec.companions.cudnn.cases') do
            local original, results = case.build(), {}
            for i, typeName in ipairs{'torch.FloatTensor', 'torch.DoubleTensor'} do
               local module, input = original:clone():type(typeName), case.input:clone():type(typeName)
               local target = case.target and case.target:long()
               if module.dropout then module.dropout = 0 end
               local output = module:forward(input, target)
               results[i] = values.snapshot(module:backward(input, target or torch.sin(output)))
            end
            local difference = values.tensorsDiffer(results[1], results[2], 1e-4)
            assert(not difference, case.name .. ' ' .. tostring(difference))
            untried[case.name] = nil
         end
         assert(not next(untried), next(untried))
      end)
   end)

   it('the recurrent layers are born on the host, and their gradients are right', function()
      passes(NO_DRIVER, function()
         for _, name in ipairs{'ClRNN', 'ClGRU', 'ClLSTM'} do
            local layer, input = nn[name](3, 4), torch.DoubleTensor(2, 5, 3)
            assert(torch.type(layer.weight) == 'torch.FloatTensor')
            assert(nn.Jacobian.testJacobian(layer:double(), input) < 1e-7)
            assert(nn.Jacobian.testJacobianParameters(layer, input, layer.weight, layer.gradWeight) < 1e-7)
         end
      end)
   end)

   it('a large convolution stays on the host, and asking for a device says how to get one', function()
      passes(NO_DRIVER, function()
         local layer = nn.SpatialConvolution(64, 64, 3, 3):float():noBias()
         layer.weight:fill(1)
         assert(layer:forward(torch.FloatTensor(64, 50, 50):fill(1)):add(-576):abs():max() < 1e-2)
         assert(cltorch.getDeviceCount() == 0)
         for _, ask in ipairs{function() layer:cl() end, function() torch.ClTensor(3) end, clnn.test} do
            assert(require('spec.support').raised(ask):find('cltorch.doctor()', 1, true))
         end
      end)
   end)
end)
