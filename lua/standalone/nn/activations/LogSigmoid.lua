-- log(sigmoid(x)).

local common = require 'nn.support.common'

local LogSigmoid = torch.class('nn.LogSigmoid', 'nn.Module')
common.scratch(LogSigmoid, 'buffer')

require('nn.support.kernel').layer(LogSigmoid, 'LogSigmoid', function(self, input)
   return common.slot(self, 'buffer', input)
end)
