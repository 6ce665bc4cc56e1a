-- A temporal convolution with padding. Its fields are those that checkpoints of the 2016 clnn hold: the work is done by
-- `sconv`, a SpatialConvolution over images that are one pixel wide, whose parameters it shares.

local TemporalConvolution2, parent = torch.class('nn.TemporalConvolution2', 'nn.Module')

local PARAMETERS = {'weight', 'bias', 'gradWeight', 'gradBias'}

function TemporalConvolution2:__init(inputFrameSize, outputFrameSize, kW, dW, padW)
   parent.__init(self)
   self.inputFrameSize, self.outputFrameSize = inputFrameSize, outputFrameSize
   self.kW, self.dW, self.padW = kW, dW or 1, padW or 0
   self.sconv = nn.SpatialConvolution(inputFrameSize, outputFrameSize, 1, kW, 1, self.dW, 0, self.padW)
   for _, name in ipairs(PARAMETERS) do self[name] = self.sconv[name] end
end

-- Callers may have replaced this module's tensors, as accUpdateGradParameters does.
local function convolution(self)
   for _, name in ipairs(PARAMETERS) do self.sconv[name] = self[name] end
   return self.sconv
end

-- [batch x] frames x features, seen as [batch x] features x frames x 1.
local function asImages(sequences)
   local last = sequences:dim()
   if last ~= 2 and last ~= 3 then
      error(('nn.TemporalConvolution2: expected a 2D or 3D (batch mode) tensor, got %dD'):format(last), 0)
   end
   return sequences:transpose(last - 1, last):unfold(last, 1, 1)
end

local function copyAsSequences(result, images)
   local last = images:dim() - 1
   local sequences = images:select(last + 1, 1):transpose(last - 1, last)
   return result:resize(sequences:size()):copy(sequences)
end

function TemporalConvolution2:updateOutput(input)
   return copyAsSequences(self.output, convolution(self):updateOutput(asImages(input)))
end

function TemporalConvolution2:updateGradInput(input, gradOutput)
   if not self.gradInput then return end
   return copyAsSequences(self.gradInput, convolution(self):updateGradInput(asImages(input), asImages(gradOutput)))
end

function TemporalConvolution2:accGradParameters(input, gradOutput, scale)
   convolution(self):accGradParameters(asImages(input), asImages(gradOutput), scale)
end

function TemporalConvolution2:reset(stdv)
   convolution(self):reset(stdv)
end

function TemporalConvolution2:clearState()
   self.sconv:clearState()
   return parent.clearState(self)
end
