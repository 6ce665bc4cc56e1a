-- The kernels as other devices would run them: in a GPU's shapes, under small work-group limits, and in a simulator
-- that reports races, stray accesses and divergent barriers. Oclgrind's --uninitialized is left out: in 21.10 it stops
-- at the `freeze` instruction, which its own compiler makes of a quotient and a remainder.

local shell = require('spec.support').shell
local support = require 'spec.runtime.support'

-- Between them, these reach every family of kernels.
local SUBSET = [[add pow sum max cumsum mm sort bhistc gather indexAdd bad_index apply_on_gpu ClKernel RReLU LogSoftMax
   ClassNLLCriterion MultiMarginCriterion MultiLabelMarginCriterion BatchNormalization SpatialConvolutionLocal
   SpatialConvolutionMap unfolded SpatialMaxUnpooling SpatialAveragePooling SpatialCrossMapLRN SpatialUpSamplingNearest
   SpatialGridSamplerBilinear IndexLinear recurrent]]

local function simulate(variables, names)
   local command = '%s CLTORCH_DEVICE=Oclgrind oclgrind --data-races scripts/th spec/runtime/miniature.lua %s'
   local status, output = shell(command:format(variables, names:gsub('%s+', ' ')))
   assert(status == 0, output)
   -- Oclgrind's reports leave the exit status alone, so any line that is not the suites' own counts as one.
   for line in output:gmatch '[^\n]+' do
      local isOwn = line:find '^Testing .*: Oclgrind' or line:find '^ *%d+/%d+ %S+ +ok$' or line:find '^%d+ passed, 0 f'
      assert(isOwn or line:find '^ran ', output)
   end
   return output
end

describe('under Oclgrind', function()
   local it = require('spec.support').itWithCommand('oclgrind', true)

   for _, profile in ipairs{'cpu', 'gpu'} do
      it(('the %s kernels draw no report'):format(profile), function()
         assert.matches('ran map %(general%)', simulate('CLTORCH_SPECIALISE=never CLTORCH_PROFILE=' .. profile, SUBSET))
      end)

      it(('the specialised %s kernels draw no report'):format(profile), function()
         local output = simulate('CLTORCH_SPECIALISE=always CLTORCH_PROFILE=' .. profile, 'cmul copy tril RReLU')
         assert.not_matches('ran map %(general%)', output)
      end)
   end

   it('a transposed operand that is also a result passes through its tile without a race', function()
      support.passes('CLTORCH_PROFILE=gpu CLTORCH_SPECIALISE=always CLTORCH_DEVICE=Oclgrind oclgrind --data-races',
         function()
            local values = torch.FloatTensor(500, 525):uniform()
            local crossed, sum = values:cl():t(), torch.FloatTensor(525, 500):zero():cl()
            sum:add(crossed)
            crossed:mul(2)
            assert(sum:float():equal(values:t()) and crossed:float():equal(values:t() * 2))
         end)
   end)
end)

describe("with a GPU's kernels, and with slabs", function()
   for _, limit in ipairs{256, 64, 1} do
      it('both suites pass at a work-group limit of ' .. limit, function()
         local variables = 'CLTORCH_PROFILE=gpu CLTORCH_SLABS=1 CLTORCH_WORK_GROUP_LIMIT=' .. limit
         local status, output = support.run(variables, '-e', 'require "clnn"; cltorch.test(); clnn.test(); os.exit(0)')
         assert(status == 0 and select(2, output:gsub(' passed, 0 failed', '')) == 2, output)
      end)
   end

   it('the recurrent layers pass', function()
      local status, output = shell 'CLTORCH_PROFILE=gpu CLTORCH_SLABS=1 scripts/spec spec/clnn/recurrent_spec.lua'
      assert(status == 0 and output:find ' 0 failures / 0 errors / 0 pending', output)
   end)
end)

describe('with two devices', function()
   local TWO = "POCL_DEVICES='pthread pthread'"
   local _, count = support.run(TWO, '-e', 'require "cltorch"; print(cltorch.getDeviceCount()); os.exit(0)')
   local it = require('spec.support').itIf(not count:find '^1%s', 'two devices, or PoCL, which can offer a second')

   it('the parallel containers pass', function()
      local status, output = shell(TWO .. ' scripts/spec spec/clnn/parallel_spec.lua')
      assert(status == 0 and output:find ' 0 failures / 0 errors / 0 pending', output)
   end)
end)
