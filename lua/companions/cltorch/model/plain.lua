-- Copies a network, or the stand-ins of a saved one, as modules of nn with FloatTensors and empty buffers.

require 'clnn' -- brings older modules up to date as they are read
local cudnn = require 'cltorch.model.cudnn'
local equivalents = require 'cltorch.model.equivalents'
local objects = require 'cltorch.model.objects'
local structure = require 'cltorch.model.structure'

local plain = {}

local BUFFERS = {output = true, gradInput = true, finput = true, fgradInput = true}
-- What a pass leaves on the nodes of a graph.
local NODE_BUFFERS = {input = true, gradOutput = true, gradOutputBuffer = true}
local FLOATING = {Half = true, Float = true, Double = true}

-- The methods of a module whose class is not defined here.
local Undefined = {}

for _, method in ipairs{'training', 'evaluate', 'clearState'} do
   Undefined[method] = function(self)
      for _, child in ipairs(structure.children(self)) do child.module[method](child.module) end
      return self
   end
end

function Undefined:type(typeName, converted)
   if typeName then return nn.utils.recursiveType(self, typeName, converted) end
end

-- Some classes have an equivalent only once the input's size is known.
function Undefined:updateOutput(input)
   local className = objects.className(self)
   local known = torch.isTensor(input) and {rank = input:dim(), sizes = input:size():totable()} or {}
   local successor = equivalents[className] and plain.withFloats(equivalents[className], self, known)
   if not successor then
      error(('the class %s is not defined: load the file that defines it first'):format(className), 0)
   end
   successor:evaluate()
   self.output = successor:forward(input)
   return self.output
end

for _, method in ipairs{'forward', 'float', 'double', 'apply', 'listModules'} do
   Undefined[method] = nn.Module[method]
end

local Copier = {}
Copier.__index = Copier

function Copier:hostElement(className)
   local _, element = objects.numericClass(className)
   if element == 'Double' and self.keepsDoubles then return element end
   return FLOATING[element] and 'Float' or element
end

local function lengthOf(storage)
   return objects.standsFor(storage) and storage.length or storage:size()
end

function Copier:storage(storage, isZeroed)
   local isSaved = objects.standsFor(storage)
   local copies = isZeroed and self.zeros or self.copies
   local key = isSaved and storage or torch.pointer(storage)
   if not copies[key] then
      local element = self:hostElement(objects.className(storage))
      local className = 'torch.' .. element .. 'Storage'
      local source = not isZeroed and (isSaved and storage.load() or storage)
      if isSaved and torch.type(source) == className then
         copies[key] = source
      else
         local copy = torch[element .. 'Storage'](lengthOf(storage))
         if copy:size() > 0 then
            if source then copy:copy(source) else copy:fill(0) end
         end
         copies[key] = copy
      end
   end
   return copies[key]
end

function Copier:emptyLike(tensor)
   return torch[self:hostElement(objects.className(tensor)) .. 'Tensor']()
end

-- Gives nil for a tensor that reaches past its storage, as one does whose storage was shrunk to save room.
function Copier:tensor(tensor, isZeroed)
   local layout = objects.layout(tensor)
   if #layout.sizes == 0 then return self:emptyLike(tensor) end
   if objects.lastPosition(tensor) > lengthOf(layout.storage) then return nil end
   return self:emptyLike(tensor):set(self:storage(layout.storage, isZeroed), layout.offset,
      torch.LongStorage(layout.sizes), torch.LongStorage(layout.strides))
end

function Copier:emptied(buffer, depth)
   if objects.isTensor(buffer) then return self:emptyLike(buffer) end
   if type(buffer) ~= 'table' or objects.className(buffer) then return self:value(buffer) end
   local empty = {}
   for i, item in ipairs(depth < 8 and buffer or {}) do empty[i] = self:emptied(item, depth + 1) end
   return empty
end

local function isFunction(value)
   return type(value) == 'function' or objects.standsFor(value) == 'function'
end

function Copier:moduleFields(module, className)
   local fields = {}
   for field, value in next, module do
      -- Torch7's nn.Copy has one only to spare itself the copy.
      if (field == 'updateOutput' or field == 'forward') and isFunction(value) and className ~= 'nn.Copy' then
         error(('a %s has a function of its own for %s, which cannot be converted'):format(className, field), 0)
      elseif BUFFERS[field] then
         fields[field] = self:emptied(value, 0)
      elseif type(field) == 'string' and field:find '^grad%u' and objects.isTensor(value) then
         local isNeeded = self.hasGradients or field ~= 'gradWeight'
         fields[field] = isNeeded and self:tensor(value, true) or self:emptyLike(value)
      elseif (field == 'weight' or field == 'bias') and objects.isTensor(value) and not self:tensor(value) then
         error(('it is corrupt: the %s of a %s reaches past its storage'):format(field, className), 0)
      elseif type(field) == 'string' or className ~= 'nn.Sequential' then
         fields[field] = self:value(value)
      end
   end
   return fields
end

function Copier:entries(source)
   local entries, isNode = {}, rawget(source, 'mapindex') ~= nil
   for key, value in next, source do
      local ownKey = self:value(key)
      if ownKey ~= nil and not (isNode and NODE_BUFFERS[key]) then entries[ownKey] = self:value(value) end
   end
   return entries
end

function Copier:isDefined(className)
   if className:find '^graph%.' or className:find '^nngraph%.' or className == 'nn.gModule' then require 'nngraph' end
   if className:find '^loadcaffe%.' then require 'companions.loadcaffe.modules' end
   if className:find '^cudnn%.' and self.isFaithful and not torch.factory(className) then require 'companions.cudnn' end
   -- nn.Profile needs its timer, which is not copied.
   local isFaithful = self.isFaithful and className ~= 'nn.Profile'
   local isReplaced = not isFaithful and (className:find '^cudnn%.' or equivalents[className])
   local factory = not isReplaced and torch.factory(className)
   return factory and not className:find '^torch%.' and not className:find '^tds%.'
end

function Copier:object(source, copy)
   local isModule, className = structure.isModule(source), objects.className(source)
   local isSaved, version = objects.standsFor(source)
   local fields = isModule and self:moduleFields(source, className) or self:entries(source)
   if not className or className:find '^tds%.' then
      for key, value in pairs(fields) do copy[key] = value end
      return
   end

   version = version or torch.version(source)
   if isModule then cudnn.simplifyFlags(fields) end
   if cudnn.isCudnns(className, fields) and not self.isFaithful then
      className, version = cudnn.translate(className, fields, version)
   end
   local class = self:isDefined(className) and torch.getmetatable(className)
   local read = class and isSaved and isModule and class.read
   for key, value in pairs(read and {} or fields) do copy[key] = value end
   if class then torch.setmetatable(copy, className) else objects.standIn(copy, className, version, Undefined) end
   if isModule then
      fields.output, copy.output = fields.output or torch.FloatTensor(), fields.output or torch.FloatTensor()
      if read then read(copy, {readObject = function() return fields end}, version) end
      table.insert(self.modules, {source = source, copy = copy})
   end
end

--- Functions, and objects that live outside Lua, are left out.
function Copier:value(value)
   if type(value) == 'string' then
      local kind = objects.numericClass(value)
      return kind and ('torch.%s%s'):format(self:hostElement(value), kind) or value
   end
   if type(value) == 'number' or type(value) == 'boolean' then return value end
   local kind = objects.numericClass(objects.className(value))
   if kind == 'Storage' then return self:storage(value) end
   if kind then
      self.copies[value] = self.copies[value] or self:tensor(value) or self:emptyLike(value)
      return self.copies[value]
   end
   if type(value) ~= 'table' or isFunction(value) then return nil end

   local inner = structure.unwrapped(value)
   if not self.copies[inner] then
      self.copies[inner] = {}
      self:object(inner, self.copies[inner])
   end
   self.copies[value] = self.copies[inner]
   return self.copies[value]
end

--- Calls `action(...)` while new tensors, and so new modules, are of floats.
function plain.withFloats(action, ...)
   local default = torch.getdefaulttensortype()
   torch.setdefaulttensortype 'torch.FloatTensor'
   local done, result = pcall(action, ...)
   torch.setdefaulttensortype(default)
   if not done then error(result, 0) end
   return result
end

-- Changes a module in place, so that all that refers to it follows.
local function replace(module, successor)
   local name, isTraining = module.name, module.train
   setmetatable(module, nil)
   for field in pairs(module) do module[field] = nil end
   for field, value in pairs(successor) do module[field] = value end
   torch.setmetatable(module, torch.typename(successor))
   module.name = name
   if isTraining == false then module:evaluate() end
end

-- Classes choose the types of their index buffers as they are converted. Converting the whole network would never end
-- if stand-ins referred to one another.
local function convertLayers(pairsOfModules)
   local converted = {}
   for _, pair in ipairs(pairsOfModules) do
      local isLayer = not objects.standsFor(pair.copy) and #structure.children(pair.copy) == 0
      if isLayer then pair.copy:type('torch.FloatTensor', converted) end
   end
end

--- Gives the copy, and the copy of each of the network's modules by its original. A module whose class is from outside
-- nn stays a stand-in, and there are no gradients. These `options` change that:
--
--   inputs        by module, what is known of its input. The copy is then one to keep: it has nn's equivalents in place
--                 of stand-ins, and gradients of zeros.
--   keepsDoubles  doubles stay doubles.
--   isFaithful    each class that is defined stays, with its own methods.
function plain.copy(network, options)
   options = options or {}
   local copier = setmetatable({
      copies = {}, zeros = {}, modules = {},
      hasGradients = options.inputs or options.isFaithful, keepsDoubles = options.keepsDoubles,
      isFaithful = options.isFaithful,
   }, Copier)
   local copy = plain.withFloats(function()
      local copy = copier:value(network)
      for _, pair in ipairs(copier.modules) do
         local module = pair.copy
         local equivalent = options.inputs and equivalents[objects.className(module)]
         local successor = equivalent and equivalent(module, options.inputs[pair.source] or {})
         if successor then replace(module, successor) end
         -- Some programs' classes cannot be cleared before they have run. Their outputs are empty already.
         pcall(module.clearState, module)
         if module.updateWeightMatrix then module:updateWeightMatrix() end -- which Torch7 clears as a buffer
      end
      if not options.keepsDoubles then convertLayers(copier.modules) end
      return copy
   end)
   return copy, copier.copies
end

return plain
