-- Transfers, random numbers, an optimiser's step, and work along long rows, against PyTorch.

require 'optim'
local measure = require 'bench.measure'
local pytorch = require 'bench.peers.pytorch'

local function adam(x, gradient, state)
   return (optim.adam(function() return 0, gradient end, x, state))
end

-- The name that the peer knows, and the sizes. `work(x, other, state)` runs on either side, and gives its result.
local CASES = {
   {'upload', 2^25, name = 'upload, 128 MiB', target = 1, otherIsOnHost = true,
      work = function(x, host) return x:copy(host) end},
   {'download', 2^25, name = 'download, 128 MiB', target = 1, otherIsOnHost = true,
      work = function(x, host) return host:copy(x) end},
   {'normal', 2^22, name = 'normal, 2^22 values', work = function(x) return x:normal() end},
   {'adam', 2^26, name = 'Adam, 2^26 parameters', work = adam},
   {'topk', 128, 50000, work = function(x) return (x:topk(10, 2, true, true)) end},
   {'sort', 128, 50000, work = function(x) return (x:sort()) end},
   {'cumsum', 128, 50000, work = function(x) return x:cumsum(2) end},
   {'maskedSelect', 128, 50000, work = function(x, other, state)
      state.mask = state.mask or other:gt(0)
      return x:maskedSelect(state.mask)
   end},
   {'LogSoftMax', 128, 50000, work = function(x, _, state)
      state.layer = state.layer or nn.LogSoftMax():type(x:type())
      return state.layer:forward(x)
   end},
}

-- The CUDA alias draws on the device. Loading it would change the later suites, so this turns on only that.
local function addDeviceNormal(add, peerSeconds)
   local MOST_SECONDS = 1e-4
   cltorch.setDeviceRandom(true)
   local x = torch.ClTensor(2^22):normal()
   measure.check('the mean of normal', x:mean(), 0, 3e-3, 1)
   measure.check('the deviation of normal', x:std(), 1, 3e-3)
   add{name = 'normal, 2^22 values, as under the CUDA alias', seconds = measure.seconds(function() x:normal() end, 1),
      peers = {{'the target', MOST_SECONDS}, {'PyTorch', peerSeconds}}, target = 1}
   cltorch.setDeviceRandom(false)
end

return function(options, add)
   local peer = pytorch(options, 'calls', CASES)
   for i, case in ipairs(CASES) do
      local name = case.name or case[1] .. ' of 128 x 50,000'
      local x, other, state = measure.random(unpack(case, 2)), measure.random(unpack(case, 2)), {}
      other = case.otherIsOnHost and other:float() or other
      torch.manualSeed(1)
      local expected = case.work(x:double(), other:double(), {})
      torch.manualSeed(1)
      measure.check(name, case.work(x, other, state), expected, 1e-4)
      local seconds = measure.seconds(function() case.work(x, other, state) end, 1)
      add{name = name, seconds = seconds, peers = {{'PyTorch', peer[i]}},
         target = case.target or not case.name and 1 / 1.5}
      if case[1] == 'normal' then addDeviceNormal(add, peer[i]) end
   end
end
