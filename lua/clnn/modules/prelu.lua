-- nn master takes a PReLU's input of three dimensions as a batch. Older versions take it as the planes of one image.

local override = require 'clnn.override'

local takesPlanes

local function applies(module, input)
   if not override.isCl(input) or input:dim() ~= 3 or module.nOutputPlane == 0 then return false end
   if takesPlanes == nil then
      takesPlanes = pcall(function() nn.PReLU(2):float():forward(torch.FloatTensor(2, 1, 1):zero()) end)
   end
   return takesPlanes
end

local function batched(tensor)
   return nn.utils.addSingletonDimension(tensor, 1)
end

local stock
stock = override.methods('nn.PReLU', {
   updateOutput = function(self, input)
      return stock.updateOutput(self, batched(input)):resizeAs(input)
   end,
   updateGradInput = function(self, input, gradOutput)
      return stock.updateGradInput(self, batched(input), gradOutput):resizeAs(input)
   end,
   accGradParameters = function(self, input, ...)
      return stock.accGradParameters(self, batched(input), ...)
   end,
}, applies)
