-- Torch's LAPACK functions, for a Torch that has none. Each takes DoubleTensors of suitable sizes and then all of its
-- options, and returns new tensors. clcore.methods.lapack gives them Torch's argument forms.

require 'cltorch_companions'

local linalg = {}
for _, part in ipairs{'solvers', 'spectra'} do
   for name, compute in pairs(require('companions.linalg.' .. part)) do linalg[name] = compute end
end

return linalg
