-- Defines a fractional max pooling. `axes` are the letters of its arguments, in their order, and `layout` those of the
-- input's last dimensions.
local common = require 'nn.support.common'
local geometry = require 'nn.support.geometry'

return function(name, axes, layout)
   local class, rank = torch.class('nn.' .. name, 'nn.Module'), #axes
   common.scratch(class, 'indices')

   -- The sides of the window, and then either the sides of the output or their ratios to the input's.
   function class:__init(...)
      nn.Module.__init(self)
      local arguments = {...}
      if #arguments ~= 2 * rank then common.fail(self, 'needs %d sides each of a window and an output', rank) end
      local isRatio = arguments[rank + 1] < 1
      for i = 1, rank do
         local axis, window, output = axes:sub(i, i), arguments[i], arguments[rank + i]
         if window < 2 then common.fail(self, 'a side of the window must be at least 2, got %g', window) end
         if output <= 0 or (output < 1) ~= isRatio then
            common.fail(self, 'the sides of the output must be all sizes, or all ratios between 0 and 1')
         end
         self['poolSize' .. axis], self[(isRatio and 'ratio' or 'out') .. axis] = window, output
      end
      self.newRandomPool = false
   end

   -- Despite the field's name, the regions stay as they are while it is true.
   function class:fixPoolingRegions(fixed)
      self.newRandomPool = fixed ~= false
      return self
   end

   -- The sides of the output, those of the window, the indices, and then any further arguments.
   local function settings(self, input, samples)
      local list = {}
      for i = 1, rank do
         local axis = axes:sub(i, i)
         local side = input:size(input:dim() - rank + layout:find(axis))
         list[i], list[rank + i] = self['out' .. axis] or math.floor(side * self['ratio' .. axis]),
            self['poolSize' .. axis]
      end
      table.insert(list, common.indexBuffer(self, 'indices', input))
      table.insert(list, samples)
      return unpack(list)
   end

   function class:updateOutput(input)
      local batchDims = input:dim() - rank - 1
      if batchDims ~= 0 and batchDims ~= 1 then
         common.fail(self, 'expected a %dD or %dD input, got %s', rank + 1, rank + 2, common.sizeText(input))
      end
      local size = torch.LongStorage{batchDims == 1 and input:size(1) or 1, input:size(batchDims + 1), rank}
      local samples = common.slot(self, 'randomSamples', input)
      if not (self.newRandomPool and samples:isSize(size)) then samples:resize(size):uniform() end
      input.THNN[name .. '_updateOutput'](input, self.output, settings(self, input, samples))
      return self.output
   end

   function class:updateGradInput(input, gradOutput)
      input.THNN[name .. '_updateGradInput'](input, gradOutput, self.gradInput, settings(self, input))
      return self.gradInput
   end

   local clearState = class.clearState
   function class:clearState()
      self.randomSamples = nil
      return clearState(self)
   end
   class.empty = class.clearState

   function class:__tostring__()
      return ('%s(%s%s)'):format(torch.type(self), geometry.extent(self, 'out'),
         geometry.describe(self, geometry.group(self, 'poolSize')))
   end
end
