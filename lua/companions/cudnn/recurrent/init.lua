-- cudnn.RNN and its kin: stacks of recurrent layers, in one direction or both, with cuDNN's one vector of parameters.

local Direction = require 'companions.cudnn.recurrent.Direction'
local classes = require 'companions.cudnn.classes'
local packing = require 'companions.cudnn.recurrent.packing'
local parameters = require 'companions.cudnn.recurrent.parameters'
local settings = require 'companions.cudnn.recurrent.settings'

local RNN, parent = torch.class('cudnn.RNN', 'nn.Module')
local workspaceOf = classes.workspace(RNN)
RNN.mode, RNN.bidirectional, RNN.numDirections = 'CUDNN_RNN_RELU', 'CUDNN_UNIDIRECTIONAL', 1
RNN.dropout = 0
RNN.linearLayers = {CUDNN_LSTM = 8, CUDNN_GRU = 6, CUDNN_RNN_RELU = 2, CUDNN_RNN_TANH = 2}
RNN.packPaddedSequence, RNN.padPackedSequence = packing.pack, packing.pad
classes.ignore(RNN, 'resetWeightDescriptor', 'resetDropoutDescriptor', 'resetRNNDescriptor', 'resetIODescriptors',
   'resetHiddenDescriptors', 'resetCellDescriptors', 'clearDesc', 'setSync', 'setPersist')

local function fail(self, problem, ...)
   error(('%s: %s'):format(torch.type(self), problem:format(...)), 0)
end

function RNN:__init(inputSize, hiddenSize, numLayers, batchFirst, dropout, rememberStates)
   parent.__init(self)
   self.inputSize, self.hiddenSize = tonumber(inputSize) or inputSize, tonumber(hiddenSize) or hiddenSize
   self.numLayers, self.dropout = tonumber(numLayers) or numLayers or 1, tonumber(dropout) or dropout or 0
   self.batchFirst, self.rememberStates = batchFirst or false, rememberStates or false
   self.mode, self.bidirectional, self.numDirections = self.mode, self.bidirectional, self.numDirections
   self.inputMode, self.datatype, self.seed = 'CUDNN_LINEAR_INPUT', 'CUDNN_DATA_FLOAT', settings.DEFAULT_SEED
   self.train = true
   for _, field in ipairs{'weight', 'gradWeight', 'hiddenOutput', 'cellOutput', 'gradHiddenInput', 'gradCellInput'} do
      self[field] = torch.Tensor()
   end
   if cltorch.getDeviceCount() > 0 then self:cl() else self:float() end
   self:reset()
end

function RNN:reset(stdv)
   settings.check(self)
   stdv = stdv or 1 / math.sqrt(self.hiddenSize)
   self.weight:resize(parameters.count(self)):uniform(-stdv, stdv)
   self.gradWeight:resizeAs(self.weight):zero()
end

function RNN:weights()
   return parameters.listGates(self, 'weight')
end

function RNN:biases()
   return parameters.listGates(self, 'bias')
end

function RNN:resetStates()
   self.hiddenInput, self.cellInput, self.gradHiddenOutput, self.gradCellOutput = nil, nil, nil, nil
   self.hiddenOutput:zero()
   self.cellOutput:zero()
   self._isReset = true
end

-- Starts from the last call's states. As in cuDNN's bindings, a batch of another size starts from zeros.
local function recallStates(self, batch)
   local hidden, cell = self.hiddenOutput, self.cellOutput
   if self._isReset or hidden:dim() == 0 then return end
   local fits = hidden:isSize(torch.LongStorage{self.numLayers * self.numDirections, batch, self.hiddenSize})
   self.hiddenInput = fits and hidden:clone() or nil
   self.cellInput = fits and cell:isSameSizeAs(hidden) and cell:clone() or nil
end

-- A layer in a file of format 2 has no `datatype`. Whatever its inputMode, it has matrices for its input, in use.
function RNN:read(file, version)
   parent.read(self, file, version)
   if not self.datatype then self.inputMode, self.datatype = 'CUDNN_LINEAR_INPUT', 'CUDNN_DATA_FLOAT' end
end

-- A copy of one of the optional tensors of states, or zeros.
local function states(self, field, batch, into)
   local given = self[field]
   into:resize(self.numLayers * self.numDirections, batch, self.hiddenSize)
   if not given or given:nElement() == 0 then return into:zero() end
   if given:nElement() ~= into:nElement() then
      fail(self, '%s must be of size %s, not %s', field, table.concat(into:size():totable(), 'x'),
         table.concat(given:size():totable(), 'x'))
   end
   return into:copy(given)
end

local function readInput(self, input)
   local rows, batches = packing.toRows(input, self.batchFirst)
   if not rows or rows:size(2) ~= self.inputSize then
      fail(self, 'expected sequences of %d features, in 3 dimensions or packed', self.inputSize)
   end
   if getmetatable(rows) ~= getmetatable(self.weight) then
      fail(self, 'holds %ss, and was given a %s', torch.type(self.weight), torch.type(rows))
   end
   return rows, batches
end

function RNN:updateOutput(input)
   settings.check(self)
   if workspaceOf(self).structure ~= settings.structure(self) then
      self._workspace = {structure = settings.structure(self)}
   end
   local space, rows, batches = workspaceOf(self), readInput(self, input)
   if self.rememberStates then recallStates(self, batches[1]) end
   local hidden = states(self, 'hiddenInput', batches[1], self.hiddenOutput)
   local cell = states(self, 'cellInput', batches[1], self.cellOutput)
   local blocks, size = parameters.split(self, self.weight), self.hiddenSize
   for layer = 1, self.numLayers do
      space[layer] = space[layer] or {output = rows.new(), dropout = nn.Dropout(0):type(rows:type())}
      local stage = space[layer]
      stage.dropout.p, stage.dropout.train = layer > 1 and self.dropout or 0, self.train ~= false
      if stage.dropout.p > 0 then
         rows = settings.withSeed(self, space, function() return stage.dropout:updateOutput(rows) end)
      end
      stage.input = rows
      stage.output:resize(rows:size(1), self.numDirections * size)
      for way = 1, self.numDirections do
         local index = (layer - 1) * self.numDirections + way
         stage[way] = stage[way] or Direction(self.mode, rows:size(2), size, way == 2, rows.new)
         stage[way]:forward(blocks[index], rows, batches, stage.output:narrow(2, (way - 1) * size + 1, size),
            hidden[index], cell[index])
      end
      rows = stage.output
   end
   self._isReset = nil
   self.output = packing.fromRows(rows, input, self.batchFirst)
   return self.output
end

function RNN:updateGradInput(input, gradOutput)
   local space, size = workspaceOf(self), self.hiddenSize
   if not space[1] then fail(self, 'backward needs a forward pass first') end
   local batch = select(2, readInput(self, input))[1]
   local gradient = packing.toRows(gradOutput, self.batchFirst) or gradOutput
   local gradHidden = states(self, 'gradHiddenOutput', batch, self.gradHiddenInput)
   local gradCell = states(self, 'gradCellOutput', batch, self.gradCellInput)
   for layer = self.numLayers, 1, -1 do
      local stage = space[layer]
      stage.gradInput = (stage.gradInput or gradient.new()):resizeAs(stage.input):zero()
      for way = 1, self.numDirections do
         local index = (layer - 1) * self.numDirections + way
         stage[way]:backward(gradient:narrow(2, (way - 1) * size + 1, size), stage.gradInput, gradHidden[index],
            gradCell[index])
      end
      gradient = stage.dropout.p > 0 and stage.dropout:updateGradInput(stage.input, stage.gradInput) or stage.gradInput
   end
   self.gradInput = packing.fromRows(gradient, input, self.batchFirst)
   return self.gradInput
end

function RNN:accGradParameters(_, _, scale)
   local space, blocks = workspaceOf(self), parameters.split(self, self.gradWeight)
   if not (space[1] and space[1].gradInput) then fail(self, 'accGradParameters needs updateGradInput first') end
   for index, block in ipairs(blocks) do
      space[math.ceil(index / self.numDirections)][(index - 1) % self.numDirections + 1]:accumulate(block, scale or 1)
   end
end

classes.allow(RNN, settings.ALLOWED)

local KINDS = {RNNReLU = 'RNN_RELU', RNNTanh = 'RNN_TANH', LSTM = 'LSTM', GRU = 'GRU', BLSTM = 'LSTM', BGRU = 'GRU'}
for name, mode in pairs(KINDS) do
   local class = torch.class('cudnn.' .. name, 'cudnn.RNN')
   class.mode = 'CUDNN_' .. mode
   if name:find '^B' then class.bidirectional, class.numDirections = 'CUDNN_BIDIRECTIONAL', 2 end
end
