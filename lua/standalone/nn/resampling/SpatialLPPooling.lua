-- The p-norm of each window.
local SpatialLPPooling, parent = torch.class('nn.SpatialLPPooling', 'nn.Sequential')

function SpatialLPPooling:__init(_, p, kW, kH, dW, dH)
   parent.__init(self)
   self.kW, self.kH, self.dW, self.dH = kW, kH, dW or kW, dH or kH
   self:add(p == 2 and nn.Square() or nn.Power(p))
   self:add(nn.SpatialAveragePooling(kW, kH, self.dW, self.dH)):add(nn.MulConstant(kW * kH))
   self:add(p == 2 and nn.Sqrt() or nn.Power(1 / p))
end

-- One from an old file sums its windows with a layer that has weights, which must stay as they are.
for _, method in ipairs{'reset', 'accGradParameters', 'accUpdateGradParameters', 'updateParameters'} do
   SpatialLPPooling[method] = function() end
end
