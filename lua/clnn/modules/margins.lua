-- Stock nn converts these criteria's targets to LongTensors, which would read them back.

local override = require 'clnn.override'

local THNN = torch.ClTensor.THNN

local settings = {
   MultiMarginCriterion = function(self) return self.sizeAverage, self.p or 1, self.weights, self.margin end,
   MultiLabelMarginCriterion = function(self) return self.isTarget, self.sizeAverage end,
}

for name, settingsOf in pairs(settings) do
   local forward, backward = THNN[name .. '_updateOutput'], THNN[name .. '_updateGradInput']
   override.methods('nn.' .. name, {
      updateOutput = function(self, input, target)
         self.output_tensor = self.output_tensor or self.gradInput.new(1)
         forward(input, override.target(target), self.output_tensor, settingsOf(self))
         self.output = self.output_tensor[1]
         return self.output
      end,
      updateGradInput = function(self, input, target)
         backward(input, override.target(target), self.gradInput, settingsOf(self))
         return self.gradInput
      end,
   })
end
