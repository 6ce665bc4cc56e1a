local support = require 'spec.companions.halves.support'
local compare = support.compare

describe('randomkit', function()
   local randomkit = require 'companions.randomkit'

   -- The parameters, and the mean and variance that the distribution's definition gives.
   local CASES = {
      {'uniform', {2, 5}, 3.5, 0.75}, {'randint', {1, 6}, 3.5, 35 / 12}, {'normal', {1, 2}, 1, 4},
      {'standard_normal', {}, 0, 1}, {'lognormal', {0, 0.25}, 1.0317, 0.06865}, {'exponential', {2}, 2, 4},
      {'gamma', {0.5, 2}, 1, 2}, {'gamma', {7, 1}, 7, 7}, {'chisquare', {3}, 3, 6}, {'beta', {2, 3}, 0.4, 0.04},
      {'beta', {0.001, 0.001}, 0.5, 0.2495}, {'f', {10, 40}, 1.0526, 0.2955}, {'standard_t', {12}, 0, 1.2},
      {'pareto', {21}, 0.05, 0.002763}, {'weibull', {2}, 0.8862, 0.2146}, {'power', {3}, 0.75, 0.0375},
      {'rayleigh', {1}, 1.2533, 0.4292}, {'laplace', {1, 2}, 1, 8}, {'gumbel', {0, 1}, 0.5772, 1.6449},
      {'logistic', {1, 1}, 1, 3.2899}, {'geometric', {0.25}, 4, 12}, {'triangular', {0, 1, 4}, 5 / 3, 13 / 18},
      {'binomial', {1, 0.3}, 0.3, 0.21}, {'binomial', {1000, 0.3}, 300, 210}, {'poisson', {0.5}, 0.5, 0.5},
      {'poisson', {300}, 300, 300}, {'negative_binomial', {3, 0.5}, 3, 6},
   }

   it('draws with the mean and variance of each distribution', function()
      torch.manualSeed(1)
      for _, case in ipairs(CASES) do
         local name, parameters, mean, variance = unpack(case)
         local numbers = randomkit[name](torch.DoubleTensor(10000), unpack(parameters))
         assert.near(mean, numbers:mean(), 4 * math.sqrt(variance / 10000), name)
         assert.near(variance, numbers:var(), variance / 8, name)
      end
   end)

   it('takes numbers and tensors, and names a bad parameter', function()
      assert.equal(7, randomkit.normal(7, 0))
      assert.same({{1, 2}}, randomkit.normal(torch.Tensor{{1, 2}}, 0):totable())
      assert.same({3, 0}, randomkit.binomial(torch.ClTensor(2), 3, torch.Tensor{1, 0}):float():totable())
      assert.matches('parameter 1 cannot be %-1', support.raised(function() randomkit.poisson(-1) end))
      assert.matches('expected 2 parameters', support.raised(function() randomkit.normal(1) end))
   end)
end)

describe("unsup's shrinkage", function()
   require 'companions.libunsup'

   it('moves values towards 0 on the host and the device', function()
      for _, values in ipairs{torch.Tensor{-3, -1, 0.5, 2}, torch.ClTensor{-3, -1, 0.5, 2}} do
         values:shrinkage(1)
         compare(values, torch.Tensor{-2, 0, 0, 1})
      end
   end)
end)

describe("audio's reader of SPHERE files", function()
   local sox = require 'companions.libsox'

   local function load(fields, samples)
      local file = os.tmpname()
      local header = 'NIST_1A\n   1024\nchannel_count -i 2\nsample_rate -i 8000\nsample_n_bytes -i 2\n' .. fields
      support.write(file, header .. '\nend_head\n' .. (' '):rep(1014 - #header) .. samples)
      local _, sound, rate = pcall(sox.load, file)
      os.remove(file)
      return sound, rate
   end

   it('reads either byte order, and names a coding that it lacks', function()
      local sound, rate = load('sample_byte_format -s2 01', '\1\0\255\255\0\1\0\128\9')
      assert.same({{{1, -1}, {256, -32768}}, 8000}, {sound:div(2 ^ 16):totable(), rate})
      assert.same({{256, -2}}, load('sample_byte_format -s2 10', '\1\0\255\254'):div(2 ^ 16):totable())
      assert.matches('coding <ulaw>', (load('sample_coding -s4 ulaw', '1234')))
   end)
end)

describe('npy4th', function()
   local half = require 'companions.libnpy4th'

   it('saves, appends and loads', function()
      local file = os.tmpname()
      finally(function() os.remove(file) end)
      half.savenpy(file, torch.IntTensor{{1, 2}}, 2, 'w')
      half.savenpy(file, torch.IntTensor{{3, 5}, {4, 6}}:t(), 2, 'a')
      assert.same({{1, 2}, {3, 4}, {5, 6}}, half.loadnpy(file):totable())
      assert.equal('torch.IntTensor', half.loadnpy(file):type())
   end)
end)

describe('what programs require out of habit', function()
   local itStandalone = support.itStandalone

   itStandalone('includes a folder of their own, by its name', function()
      local folder = support.newFolder()
      finally(function() paths.rmall(folder, 'yes') end)
      paths.mkdir(folder .. '/data')
      support.write(folder .. '/data/init.lua', 'return 7')
      local command = [[th=$PWD/scripts/th; cd %s && LUA_PATH= "$th" -e "io.write((require 'data'))"]]
      assert.same({0, '7'}, {support.shell(command:format(support.quote(folder)))})
   end)

   it('loads, and the debugger runs what is typed', function()
      local code = [[require 'companions.env' assert(require 'companions.fbtorch' == torch)
         local dbg = require 'companions.fb.util.dbg'
         local say = dbg.new 'part'
         say(1, 'hidden') dbg.set('part', 1) say(1, 'shown')
         require 'companions.fb.debugger'.enter() io.write(typed)]]
      local status, output = support.shell("printf 'typed = 42\\ncont\\n' | scripts/th -e " .. support.quote(code))
      assert(status == 0 and output:find 'shown' and output:find '42' and not output:find 'hidden', output)
   end)
end)
