-- Stock nn converts these criteria's targets to LongTensors, which would read them back twice a batch.

local override = require 'clnn.override'

local THNN = torch.ClTensor.THNN

-- The loss and the total weight share a storage, so that one read fetches both. Halves cannot count far.
local function totalWeight(criterion)
   local total, class = criterion.total_weight_tensor, getmetatable(criterion.gradInput)
   if class.__typename == 'torch.ClHalfTensor' then class = torch.getmetatable 'torch.ClTensor' end
   if getmetatable(total) ~= class or total:storageOffset() ~= 2 or total:dim() == 0 then
      local pair = class.new(2):fill(1)
      criterion.output_tensor, criterion.total_weight_tensor = pair:narrow(1, 1, 1), pair:narrow(1, 2, 1)
   end
   return criterion.total_weight_tensor
end

for _, name in ipairs{'ClassNLLCriterion', 'SpatialClassNLLCriterion'} do
   local forward, backward = THNN[name .. '_updateOutput'], THNN[name .. '_updateGradInput']
   override.methods('nn.' .. name, {
      updateOutput = function(self, input, target)
         local total = totalWeight(self)
         forward(input, override.target(target), self.output_tensor, self.sizeAverage, self.weights, total,
            self.ignoreIndex)
         self.output = self.output_tensor[1]
         return self.output, total[1]
      end,
      updateGradInput = function(self, input, target)
         backward(input, override.target(target), self.gradInput, self.sizeAverage, self.weights, totalWeight(self),
            self.ignoreIndex)
         return self.gradInput
      end,
   })
end
