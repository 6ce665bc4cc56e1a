-- Loaded into an application with `th -l bench.peak`: prints the peak device memory whenever a checkpoint is saved.

require 'torch'

local save = torch.save

function torch.save(...)
   if cltorch then print('peak=' .. cltorch.memoryStats().peak) end
   return save(...)
end
