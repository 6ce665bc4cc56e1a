-- Seeded random programs, each compared with an independent computation. CLTORCH_SEEDS multiplies their number.

local passes = require('spec.runtime.support').passes

-- Merging, bundles and kernels of rows are for GPUs, so each test also runs with a GPU's style of kernels.
for _, profile in ipairs{'cpu', 'gpu'} do
   describe(('with the kernels of a %s'):format(profile:upper()), function()
      local variables = ('CLTORCH_PROFILE=%s SEEDS=%d'):format(profile, os.getenv 'CLTORCH_SEEDS' or 1)

      it('small products of overlapping views give what the host gives', function()
         passes(variables, function()
            for seed = 1, 20 * os.getenv 'SEEDS' do require 'spec.differential.products'(seed, 40, 8, 30, 0.3) end
         end)
      end)

      it('chains of conversions round, cut and wrap at each step', function()
         passes(variables, function()
            for seed = 1, 150 * os.getenv 'SEEDS' do require 'spec.differential.casts'(seed) end
         end)
      end)

      it('unrolled clones with tied weights train as on the host', function()
         passes(variables, function()
            for seed = 1, 3 * os.getenv 'SEEDS' do require 'spec.differential.clones'(seed) end
         end)
      end)
   end)
end

describe('in kernels of their own', function()
   local seeds = 'SEEDS=' .. (os.getenv 'CLTORCH_SEEDS' or 1)

   it('chains of conversions round, cut and wrap at each step', function()
      passes('CLTORCH_SPECIALISE=always ' .. seeds, function()
         for seed = 1, 5 * os.getenv 'SEEDS' do require 'spec.differential.casts'(seed) end
      end)
   end)
end)

describe('products that are large enough to be merged', function()
   it('give what the host gives, whatever overlaps them', function()
      passes('CLTORCH_PROFILE=gpu SEEDS=' .. (os.getenv 'CLTORCH_SEEDS' or 1), function()
         for seed = 1, 2 * os.getenv 'SEEDS' do require 'spec.differential.products'(seed, 600, 96, 20, 0.7) end
      end)
   end)
end)

if not cltorch.hasDoubles() then pending 'chains of conversions pass through doubles (needs doubles)' end
