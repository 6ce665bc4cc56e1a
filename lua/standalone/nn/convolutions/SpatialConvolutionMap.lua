local SpatialConvolutionMap = require('nn.support.connected')('SpatialConvolutionMap')

function SpatialConvolutionMap:decayParameters(decay)
   for _, parameter in ipairs((self:parameters())) do parameter:mul(1 - decay) end
end
