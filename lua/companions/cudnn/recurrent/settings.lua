-- The fields of a cudnn.RNN that a program may set.

local classes = require 'companions.cudnn.classes'
local elements = require 'clcore.elements'

local settings = {DEFAULT_SEED = 0x01234567}

settings.ALLOWED = {
   mode = 'CUDNN_RNN_RELU CUDNN_RNN_TANH CUDNN_LSTM CUDNN_GRU',
   inputMode = 'CUDNN_LINEAR_INPUT CUDNN_SKIP_INPUT',
   bidirectional = 'CUDNN_UNIDIRECTIONAL CUDNN_BIDIRECTIONAL',
   datatype = 'CUDNN_DATA_FLOAT',
}

--- Raises unless the fields are known, and agree with each other.
function settings.check(rnn)
   local function fail(problem, ...) error(('%s: %s'):format(torch.type(rnn), problem:format(...)), 0) end
   local refusal = classes.refusal(rnn, torch.getmetatable 'cudnn.RNN')
   if refusal then error(refusal, 0) end
   local directions = rnn.bidirectional == 'CUDNN_BIDIRECTIONAL' and 2 or 1
   if rnn.numDirections ~= directions then
      fail('with %s, numDirections must be %d, not %s', rnn.bidirectional, directions, tostring(rnn.numDirections))
   end
   if rnn.inputMode == 'CUDNN_SKIP_INPUT' and rnn.inputSize ~= rnn.hiddenSize then
      fail('CUDNN_SKIP_INPUT needs an inputSize equal to the hiddenSize, not %d and %d', rnn.inputSize, rnn.hiddenSize)
   end
   if type(rnn.dropout) ~= 'number' or rnn.dropout < 0 or rnn.dropout >= 1 then
      fail('dropout must be at least 0 and below 1, not %s', tostring(rnn.dropout))
   end
end

--- A string that changes with any setting that shapes the workspace.
function settings.structure(rnn)
   return table.concat({rnn.mode, rnn.inputSize, rnn.hiddenSize, rnn.numLayers, rnn.numDirections}, ' ')
end

--- Calls `draw` and gives its result. If the program has chosen a `seed`, the layer has a generator of its own for
-- that, whose state is kept in `space`. Otherwise it draws from that of the device, or of the host.
function settings.withSeed(rnn, space, draw)
   if (rnn.seed or settings.DEFAULT_SEED) == settings.DEFAULT_SEED then return draw() end
   local owner = elements.isOnDevice(rnn.weight) and cltorch or torch
   local outer = owner.getRNGState()
   if space.seed == rnn.seed then owner.setRNGState(space.generator) else owner.manualSeed(rnn.seed) end
   local ran, result = pcall(draw)
   space.seed, space.generator = rnn.seed, owner.getRNGState()
   owner.setRNGState(outer)
   if not ran then error(result, 0) end
   return result
end

return settings
