-- Random fills. `uniform` and `normal` draw from the host's generator, so that a seed gives the CPU's initial weights.
-- `bernoulli` draws on the device, from a key that the seed and the number of earlier draws decide.

local native = require 'cltorch_native'

local seed, draws = torch.initialSeed(), 0

function cltorch.manualSeed(value)
   seed, draws = value, 0
end

local hostManualSeed = torch.manualSeed
function torch.manualSeed(...)
   hostManualSeed(...)
   if type((...)) == 'number' then cltorch.manualSeed(...) end
end

for _, name in ipairs{'uniform', 'normal'} do
   torch.ClTensor[name] = function(self, ...)
      local values = (torch.getdefaulttensortype() == 'torch.DoubleTensor' and torch.DoubleTensor or torch.FloatTensor)()
      return self:copy(values[name](values:resize(self:size()), ...))
   end
end

function torch.ClTensor:bernoulli(probability)
   draws = draws + 1
   native.internal.bernoulli(self, probability or 0.5, draws % 2^21 * 2^32 + seed % 2^32)
   return self
end
