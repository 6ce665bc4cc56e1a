-- Applies one module, cloned with shared parameters, to each item of a table.

local branches = require 'nn.support.branches'
local common = require 'clcore.nn.common'

local MapTable, parent = torch.class('nn.MapTable', 'nn.Container')

function MapTable:__init(module, shared)
   parent.__init(self)
   self.shared, self.sharedparams = shared ~= false, {'weight', 'bias', 'gradWeight', 'gradBias'}
   self.output, self.gradInput = {}, {}
   self:add(module)
end

function MapTable:add(module)
   if self.module then common.fail(self, 'takes a single module') end
   self.module = module
   return parent.add(self, module)
end

local function extend(self, count)
   for i = #self.modules + 1, count do
      self.modules[i] = self.module:clone(unpack(self.shared and self.sharedparams or {}))
   end
end

MapTable._extend = extend

function MapTable:resize(count)
   extend(self, count)
   common.truncate(self.modules, math.max(count, 1))
end

local function each(self, method, input, gradOutput, ...)
   extend(self, #input)
   local results = {}
   for i, item in ipairs(input) do
      results[i] = self:rethrowErrors(self.modules[i], i, method, item, gradOutput[i], ...)
   end
   return results
end

function MapTable:updateOutput(input)
   extend(self, common.count(self, input))
   self.output = branches.outputs(self, function(i) return input[i] end, #input)
   return self.output
end

function MapTable:updateGradInput(input, gradOutput)
   self.gradInput = each(self, 'updateGradInput', input, gradOutput)
   return self.gradInput
end

for _, method in ipairs{'accGradParameters', 'accUpdateGradParameters'} do
   MapTable[method] = function(self, input, gradOutput, factor) each(self, method, input, gradOutput, factor or 1) end
end

function MapTable:updateParameters(learningRate)
   if self.shared then return self.module:updateParameters(learningRate) end
   parent.updateParameters(self, learningRate)
end

function MapTable:clearState()
   self:resize(1)
   return parent.clearState(self)
end

function MapTable:__tostring__()
   return ('%s {\n  %s\n}'):format(torch.type(self), tostring(self.module):gsub('\n', '\n  '))
end
