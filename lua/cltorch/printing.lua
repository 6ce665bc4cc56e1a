-- A ClTensor or ClStorage prints as the host prints floats, under its own name.

function torch.ClTensor:__tostring__()
   if self:dim() == 0 and self:storage() and self:storage():size() == 1 then
      return ('%.7g\n[torch.ClTensor of 0 dimensions]\n'):format(self:s())
   end
   return (tostring(self:float()):gsub('torch%.FloatTensor', 'torch.ClTensor'))
end

function torch.ClStorage:__tostring__()
   return (tostring(torch.FloatStorage(self:size()):copy(self)):gsub('torch%.FloatStorage', 'torch.ClStorage'))
end
