-- Gives the indices of SpatialAdaptiveMaxPooling the form that they have in cunn and on Torch's CPU: first the rows of
-- all the maxima, then their columns, each counted from 1 within its window. The kernels take positions in the plane.

local internal = require('cltorch_native').internal
local isOnDevice = require('clcore.elements').isOnDevice

-- `set` gives the memory of the positions back at once. Left to the collector, each pass would need more of it.
return function(THNN)
   local forward = THNN.SpatialAdaptiveMaxPooling_updateOutput
   function THNN.SpatialAdaptiveMaxPooling_updateOutput(input, output, indices, ...)
      if not isOnDevice(input) then return forward(input, output, indices, ...) end
      local positions = indices.new()
      forward(input, output, positions, ...)
      internal.adaptiveRowsAndColumns(input, positions, indices)
      positions:set()
   end

   local backward = THNN.SpatialAdaptiveMaxPooling_updateGradInput
   function THNN.SpatialAdaptiveMaxPooling_updateGradInput(input, gradOutput, gradInput, indices)
      -- The forward pass may have come before the alias was loaded.
      if not (isOnDevice(input) and indices:dim() == input:dim() + 1) then
         return backward(input, gradOutput, gradInput, indices)
      end
      local positions = internal.adaptivePositions(input, indices)
      backward(input, gradOutput, gradInput, positions)
      positions:set()
   end
end
