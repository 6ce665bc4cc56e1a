-- Brings the features of each sample to mean 0 and variance 1, then scales and shifts each unless `affine` is false.
-- As in Torch7, a batch has its means mixed up: for each sample's own, set `modules[1]:get(2).modules[2]` to
-- `nn.Replicate(features, 2)`.
local LayerNormalization, parent = torch.class('nn.LayerNormalization', 'nn.Sequential')

function LayerNormalization:__init(features, bias, eps, affine)
   parent.__init(self)
   local means = nn.Sequential():add(nn.Mean(1, 1)):add(nn.Replicate(features, 1, 1))
   self:add(nn.ConcatTable():add(nn.Identity()):add(means)):add(nn.CSubTable())
   self:add(nn.Normalize(2, eps)):add(nn.MulConstant(math.sqrt(features)))
   if affine == false then return end
   local shift, gain = nn.Add(features, false), nn.CMul(features)
   gain.weight:fill(1)
   shift.bias:fill(bias or 0)
   self:add(gain):add(shift)
end
