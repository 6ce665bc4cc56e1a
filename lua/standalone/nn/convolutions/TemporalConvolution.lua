local common = require 'nn.support.common'

local TemporalConvolution, parent = torch.class('nn.TemporalConvolution', 'nn.Module')

function TemporalConvolution:__init(inputFrameSize, outputFrameSize, kW, dW)
   parent.__init(self)
   self.inputFrameSize, self.outputFrameSize, self.kW, self.dW = inputFrameSize, outputFrameSize, kW, dW or 1
   common.allocate(self, {outputFrameSize, inputFrameSize * kW}, {outputFrameSize})
   self:reset()
end

function TemporalConvolution:reset(stdv)
   common.resetUniform(self, self.weight:size(2), stdv)
end

function TemporalConvolution:updateOutput(input)
   input.THNN.TemporalConvolution_updateOutput(input:cdata(), self.output:cdata(), self.weight:cdata(),
      self.bias:cdata(), self.kW, self.dW, self.inputFrameSize, self.outputFrameSize)
   return self.output
end

function TemporalConvolution:updateGradInput(input, gradOutput)
   if not self.gradInput then return end
   input.THNN.TemporalConvolution_updateGradInput(input:cdata(), gradOutput:cdata(), self.gradInput:cdata(),
      self.weight:cdata(), self.kW, self.dW)
   return self.gradInput
end

function TemporalConvolution:accGradParameters(input, gradOutput, scale)
   input.THNN.TemporalConvolution_accGradParameters(input:cdata(), gradOutput:cdata(), self.gradWeight:cdata(),
      self.gradBias:cdata(), self.kW, self.dW, scale or 1)
end
