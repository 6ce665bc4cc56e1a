-- Stock nn turns the indices of a maximum pooling into a LongTensor on every forward pass. Here they stay put.

local fields = require 'clnn.modules.fields'
local override = require 'clnn.override'

local THNN = torch.ClTensor.THNN

local SPATIAL, VOLUMETRIC = 'kW kH dW dH padW padH ', 'kT kW kH dT dW dH padT padW padH '

for name, geometry in pairs{
   TemporalMaxPooling = fields 'kW dW',
   SpatialMaxPooling = fields(SPATIAL .. 'ceil_mode'),
   SpatialDilatedMaxPooling = fields(SPATIAL .. 'dilationW dilationH ceil_mode'),
   SpatialAdaptiveMaxPooling = fields 'W H',
   VolumetricMaxPooling = fields(VOLUMETRIC .. 'ceil_mode'),
   VolumetricDilatedMaxPooling = fields(VOLUMETRIC .. 'dilationT dilationW dilationH ceil_mode'),
} do
   local forward = name .. '_updateOutput'
   override.methods('nn.' .. name, {
      updateOutput = function(self, input)
         THNN[forward](input, self.output, override.indexBuffer(self, 'indices'), geometry(self))
         -- What an unpooling restores, and what the stock backward pass takes for granted.
         local last = input:dim()
         self.itime = self.kT and input:size(last - 2)
         self.iheight, self.iwidth = input:size(last - 1), input:size(last)
         if name == 'SpatialMaxPooling' then
            self.padW, self.padH, self.ceil_mode = self.padW or 0, self.padH or 0, self.ceil_mode or false
         end
         return self.output
      end,
   })
end

override.methods('nn.SpatialFractionalMaxPooling', {
   updateOutput = function(self, input)
      self:initSampleBuffer_(input)
      local width, height = self:getOutputSizes_(input)
      THNN.SpatialFractionalMaxPooling_updateOutput(input, self.output, width, height, self.poolSizeW, self.poolSizeH,
         override.indexBuffer(self, 'indices'), self.randomSamples)
      return self.output
   end,
})

override.methods('nn.VolumetricFractionalMaxPooling', {
   updateOutput = function(self, input)
      self:initSampleBuffer_(input)
      local time, width, height = self:getOutputSizes_(input)
      THNN.VolumetricFractionalMaxPooling_updateOutput(input, self.output, time, width, height,
         self.poolSizeT, self.poolSizeW, self.poolSizeH, override.indexBuffer(self, 'indices'), self.randomSamples)
      return self.output
   end,
})
