-- Integers on the device may stand for floats. A criterion, and each of these modules, makes its buffers in the type of
-- its input, where they would lose their fractions, so it is given floats instead.

local ofDeviceTensor = require('clcore.elements').ofDeviceTensor
local override = require 'clnn.override'

local function holdsIntegers(value)
   local element = ofDeviceTensor[getmetatable(value)]
   if element then return not element.isFloating end
   if type(value) ~= 'table' then return false end
   for _, item in ipairs(value) do
      if holdsIntegers(item) then return true end
   end
   return false
end

local function inFloats(value)
   if not holdsIntegers(value) then return value end
   if type(value) ~= 'table' then return value:cl() end
   local items = {}
   for i, item in ipairs(value) do items[i] = inFloats(item) end
   return items
end

local function applies(module, input)
   return holdsIntegers(input) and not holdsIntegers(module.output)
end

local function convertInput(className, methodNames)
   local methods = {}
   local stock
   for name in methodNames:gmatch '%S+' do
      methods[name] = function(self, input, ...) return stock[name](self, inFloats(input), ...) end
   end
   stock = override.methods(className, methods, applies)
end

convertInput('nn.Criterion', 'forward backward')
for name in ([[Bilinear CAdd CMul Cosine CriterionTable Normalize Replicate SpatialDivisiveNormalization
   SpatialSubtractiveNormalization Unsqueeze]]):gmatch '%S+' do
   convertInput('nn.' .. name, 'updateOutput updateGradInput accGradParameters')
end
