-- What the convolutions share: their THNN calls differ only in the operation's name and the geometry.
local common = require 'nn.support.common'
local geometry = require 'nn.support.geometry'
local optional = require('nn.THNN').optionalTensor

local convolution = {}

function convolution.setPlanes(module, nInputPlane, nOutputPlane, kW, kH, dW, dH, padW, padH)
   nn.Module.__init(module)
   if not (nInputPlane and nOutputPlane and kW and kH) then
      common.fail(module, 'needs the numbers of input and output planes and the size of the kernel')
   end
   module.nInputPlane, module.nOutputPlane, module.kW, module.kH = nInputPlane, nOutputPlane, kW, kH
   module.dW, module.dH, module.padW, module.padH = dW or 1, dH or 1, padW or 0, padH or padW or 0
end

-- THNN's signatures have places for column buffers, which the device leaves empty.
local function buffers(module, input, count)
   local first = common.slot(module, 'finput', input):cdata()
   if count == 1 then return first end
   return first, common.slot(module, 'fgradInput', input):cdata()
end

local function call(kernel, ...)
   local arguments, count = {}, 0
   for _, group in ipairs{...} do
      for i = 1, group.n or #group do arguments[count + i] = group[i] end
      count = count + (group.n or #group)
   end
   kernel(unpack(arguments, 1, count))
end

-- `fields` names the geometry in THNN's order, and `bufferCounts` the buffers that each of the three phases takes.
function convolution.define(class, op, fields, bufferCounts)
   local shape = geometry.fields(fields)
   common.scratch(class, 'finput', 'fgradInput', '_input', '_gradOutput')
   class.noBias = common.noBias

   function class:reset(stdv)
      common.resetUniform(self, self.nInputPlane * self.kW * self.kH * (self.kT or 1), stdv)
   end

   function class:updateOutput(input)
      call(input.THNN[op .. '_updateOutput'],
         {n = 4, input:cdata(), self.output:cdata(), self.weight:cdata(), optional(self.bias)},
         {buffers(self, input, bufferCounts[1])}, {shape(self)})
      return self.output
   end

   function class:updateGradInput(input, gradOutput)
      if not self.gradInput then return end
      call(input.THNN[op .. '_updateGradInput'],
         {input:cdata(), gradOutput:cdata(), self.gradInput:cdata(), self.weight:cdata()},
         {buffers(self, input, bufferCounts[2])}, {shape(self)})
      return self.gradInput
   end

   function class:accGradParameters(input, gradOutput, scale)
      call(input.THNN[op .. '_accGradParameters'],
         {n = 4, input:cdata(), gradOutput:cdata(), self.gradWeight:cdata(), optional(self.gradBias)},
         {buffers(self, input, bufferCounts[3])}, {shape(self)}, {scale or 1})
   end

   function class:read(file)
      nn.Module.read(self, file)
      -- Early versions had one padding for both directions.
      self.padW, self.padH = self.padW or self.padding or 0, self.padH or self.padding or 0
      self.padding = nil
   end

   function class:__tostring__()
      local function group(prefix, default)
         local names = {prefix .. 'W', prefix .. 'H', default = default}
         if self.kT then table.insert(names, 1, prefix .. 'T') end
         return names
      end
      local padding = geometry.describe(self, group('pad', 0))
      return ('%s(%d -> %d, %s%s%s%s%s)%s'):format(torch.type(self), self.nInputPlane, self.nOutputPlane,
         geometry.describe(self, group('k')):sub(3):gsub(',', 'x'),
         geometry.describe(self, group('d', padding == '' and 1 or nil)), padding,
         geometry.describe(self, group('adj', 0)), self.dilationW and geometry.describe(self, group('dilation')) or '',
         self.bias and '' or ' without bias')
   end
end

return convolution
