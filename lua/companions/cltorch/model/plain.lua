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

function Undefined:updateOutput()
   error(('the class %s is not defined: load the file that defines it first'):format(objects.className(self)), 0)
end

for _, method in ipairs{'forward', 'float', 'double', 'apply', 'listModules'} do
   Undefined[method] = nn.Module[method]
end

local function hostElement(value)
   local _, element = objects.numericClass(objects.className(value))
   return FLOATING[element] and 'Float' or element
end

local Copier = {}
Copier.__index = Copier

local function lengthOf(storage)
   return objects.standsFor(storage) and storage.length or storage:size()
end

function Copier:storage(storage, isZeroed)
   local isSaved = objects.standsFor(storage)
   local copies, key = isZeroed and self.zeros or self.copies, isSaved and storage or torch.pointer(storage)
   if not copies[key] then
      local className = 'torch.' .. hostElement(storage) .. 'Storage'
      local source = not isZeroed and (isSaved and storage.load() or storage)
      if isSaved and torch.type(source) == className then
         copies[key] = source
      else
         local copy = torch[hostElement(storage) .. 'Storage'](lengthOf(storage))
         copies[key] = copy:size() == 0 and copy or source and copy:copy(source) or copy:fill(0)
      end
   end
   return copies[key]
end

local function emptyLike(tensor)
   return torch[hostElement(tensor) .. 'Tensor']()
end

-- Gives nil for a tensor that reaches past its storage, as one does whose storage was shrunk to save room.
function Copier:tensor(tensor, isZeroed)
   local layout = objects.layout(tensor)
   if #layout.sizes == 0 then return emptyLike(tensor) end
   local last = layout.offset
   for dim, size in ipairs(layout.sizes) do last = last + (size - 1) * layout.strides[dim] end
   if last > lengthOf(layout.storage) then return nil end
   return emptyLike(tensor):set(self:storage(layout.storage, isZeroed), layout.offset, torch.LongStorage(layout.sizes),
      torch.LongStorage(layout.strides))
end

function Copier:emptied(buffer, depth)
   if objects.isTensor(buffer) then return emptyLike(buffer) end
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
         fields[field] = isNeeded and self:tensor(value, true) or emptyLike(value)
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

local function isDefined(className)
   if className:find '^graph%.' or className:find '^nngraph%.' or className == 'nn.gModule' then require 'nngraph' end
   if className:find '^loadcaffe%.' then require 'companions.loadcaffe.modules' end
   local factory = not (className:find '^cudnn%.' or equivalents[className]) and torch.factory(className)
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
   if className:find '^cudnn%.' then className, version = cudnn.translate(className, fields, version) end
   local class = isDefined(className) and torch.getmetatable(className)
   local read = class and isSaved and isModule and class.read
   for key, value in pairs(read and {} or fields) do copy[key] = value end
   if class then torch.setmetatable(copy, className) else objects.standIn(copy, className, version, Undefined) end
   if isModule then
      fields.output, copy.output = fields.output or torch.FloatTensor(), fields.output or torch.FloatTensor()
      if read then read(copy, {readObject = function() return fields end}, version) end
      table.insert(self.modules, copy)
   end
end

--- Functions, and objects that live outside Lua, are left out.
function Copier:value(value)
   if type(value) == 'string' then
      local kind, element = objects.numericClass(value)
      return kind and ('torch.%s%s'):format(FLOATING[element] and 'Float' or element, kind) or value
   end
   if type(value) == 'number' or type(value) == 'boolean' then return value end
   local kind = objects.numericClass(objects.className(value))
   if kind == 'Storage' then return self:storage(value) end
   if kind then
      self.copies[value] = self.copies[value] or self:tensor(value) or emptyLike(value)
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

--- Gives the copy, and the copy of each of the network's modules by its original. A module whose class is from outside
-- nn stays a stand-in. But a copy that is `toKeep` has nn's equivalents in their place, and has gradients, of zeros.
function plain.copy(network, toKeep)
   local copier = setmetatable({copies = {}, zeros = {}, modules = {}, hasGradients = toKeep}, Copier)
   local copy = plain.withFloats(function()
      local copy = copier:value(network)
      for _, module in ipairs(copier.modules) do
         local equivalent = toKeep and equivalents[objects.className(module)]
         local successor = equivalent and equivalent(module)
         if successor then replace(module, successor) end
         -- Some programs' classes cannot be cleared before they have run. Their outputs are empty already.
         pcall(module.clearState, module)
         if module.updateWeightMatrix then module:updateWeightMatrix() end -- which Torch7 clears as a buffer
      end
      copy:float() -- classes choose the types of their index buffers here
      return copy
   end)
   return copy, copier.copies
end

return plain
