-- What the doctor runs in child processes: one of each sort of kernel, compared with the host.

local trial = {}

local function random(...) return torch.FloatTensor(...):uniform(-1, 1) end

-- A name, the sizes of the operands, and what to compute from them. The larger sizes take other kernels.
local STEPS = {
   {'a map', {50, 30}, {30, 50}, function(x, y) return torch.tanh(x):cmul(y:t()):add(1) end},
   {'a large map', {700, 800}, {800, 700}, function(x, y) return torch.tanh(x):cmul(y:t()):add(1) end},
   {'a reduction', {40, 3000}, {40, 3000}, function(x, y) return x:sum(2):add(y:sum()) end},
   {'a product', {20, 30}, {30, 10}, function(a, b) return torch.mm(a, b) end},
   {'a large product', {300, 260}, {260, 310}, function(a, b) return torch.mm(a, b) end},
   {'a convolution', {8, 40, 40}, {32, 8, 5, 5}, function(x, k) return torch.xcorr2(x, k, 'F') end},
}

local function attempt(step)
   local x, y, compute = random(unpack(step[2])), random(unpack(step[3])), step[4]
   local expected = compute(x:double(), y:double())
   local difference = (compute(x:cl(), y:cl()):double() - expected):norm() / expected:norm()
   local isClose = difference < 1e-4
   if not isClose then error(('the result is wrong, by %.1e of its size'):format(difference), 0) end
end

function trial.search() cltorch.getDeviceCount() end

--- Names each step before it runs, and at the end the device's family and whether it is tuned.
function trial.compute()
   torch.manualSeed(1)
   for _, step in ipairs(STEPS) do
      io.write('trying ', step[1], '\n')
      attempt(step)
   end
   local family, isTuned = require('cltorch_native').internal.tuningState()
   io.write('family ', family, isTuned and ' tuned\n' or ' untuned\n')
end

return trial
