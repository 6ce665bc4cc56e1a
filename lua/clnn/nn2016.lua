-- For the nn of 2016, in which some modules call `input.nn.Name_updateOutput(self, input)` rather than THNN.

local descriptions = require 'clcore.nn.descriptions'
local fields = require('clcore.nn.geometry').fields
local override = require 'clnn.override'

local THNN = torch.ClTensor.THNN
local calls = torch.ClTensor.nn

-- Each list names the fields that follow the input, gradOutput and result in one of the three phases.
local function serve(name, forward, backward, accumulate)
   forward, backward = fields(forward), fields(backward)
   calls[name .. '_updateOutput'] = function(module, input)
      THNN[name .. '_updateOutput'](input, module.output, forward(module))
      return module.output
   end
   calls[name .. '_updateGradInput'] = function(module, input, gradOutput)
      THNN[name .. '_updateGradInput'](input, gradOutput, module.gradInput, backward(module))
      return module.gradInput
   end
   if not accumulate then return end
   accumulate = fields('gradWeight gradBias ' .. accumulate)
   calls[name .. '_accGradParameters'] = function(module, input, gradOutput, scale)
      THNN[name .. '_accGradParameters'](input, gradOutput, accumulate(module, scale or 1))
   end
end

local LOCAL = 'finput fgradInput kW kH dW dH padW padH iW iH oW oH'
local FULL = 'kW kH dW dH padW padH adjW adjH'
local MAP = 'connTable nInputPlane nOutputPlane dW dH'

serve('SpatialConvolutionLocal', 'weight bias ' .. LOCAL, 'weight ' .. LOCAL, LOCAL)
serve('SpatialConvolutionMap', 'weight bias ' .. MAP, 'weight bias ' .. MAP, MAP)
serve('SpatialFullConvolutionMap', 'weight bias ' .. MAP, 'weight bias ' .. MAP, MAP)
serve('SpatialFullConvolution', 'weight bias finput fgradInput ' .. FULL, 'weight finput ' .. FULL,
   'finput fgradInput ' .. FULL)
serve('SpatialSubSampling', 'weight bias kW kH dW dH', 'weight kW kH dW dH', 'kW kH dW dH')
serve('SpatialMaxUnpooling', 'indices owidth oheight', 'indices owidth oheight')
serve('SpatialUpSamplingNearest', 'scale_factor', 'scale_factor')

function calls.SpatialFractionalMaxPooling_updateGradInput(gradInput, input, gradOutput, ...)
   THNN.SpatialFractionalMaxPooling_updateGradInput(input, gradOutput, gradInput, ...)
end

-- Its THNN call has no geometry, and counts on the columns that the CPU's forward pass leaves behind.
local volumetric = fields 'gradWeight gradBias finput kT kW kH dT dW dH padT padW padH'
override.methods('nn.VolumetricConvolution', {
   accGradParameters = function(self, input, gradOutput, scale)
      THNN.VolumetricConvolutionMM_accGradParameters(input, gradOutput, volumetric(self, scale or 1))
   end,
})

-- These two sum over the samples, where later versions average. So they keep their own passes, whose shorter argument
-- lists ask THNN for that.
descriptions.MultiMarginCriterion.methods, descriptions.MultiLabelMarginCriterion.methods = nil, nil
