-- A 2-D convolution between the pairs of channels in a table from nn.tables.

local SpatialConvolutionMap = require('nn.support.connected')('SpatialConvolutionMap')

function SpatialConvolutionMap:decayParameters(decay)
   for _, parameter in ipairs((self:parameters())) do parameter:mul(1 - decay) end
end
