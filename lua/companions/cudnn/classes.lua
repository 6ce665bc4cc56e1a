-- Defines cudnn's classes as children of nn's, and remembers which they are.

local descriptions = require 'clcore.nn.descriptions'
local wrap = require 'clcore.nn.wrap'

local classes = {}

--- By the name that a class has in both packages, the fields that only one of the two gives its modules.
classes.defaults = {}

--- Gives the class `cudnn[name]` and its parent, `nn[parentName or name]`. Modules that lack a field find its default
-- in the class, as those that the real cudnn saved must. The description of nn's class has those, and `more` adds any.
function classes.define(name, more, parentName)
   local class, parent = torch.class('cudnn.' .. name, 'nn.' .. (parentName or name))
   local description, defaults = not parentName and descriptions[name] or {}, {}
   for _, fields in ipairs{description.cudnn or {}, more or {}} do
      for field, value in pairs(fields) do class[field], defaults[field] = value, value end
   end
   if description.cudnnFlag then class[description.cudnnFlag] = true end
   if description.cudnn then classes.defaults[name] = defaults end
   return class, parent
end

local allowedByClass = {}

--- Why a module cannot be run with its settings, or nil if it can.
function classes.refusal(module, class)
   for field, names in pairs(allowedByClass[class or getmetatable(module)] or {}) do
      local value = module[field]
      if value ~= nil and not (' ' .. names .. ' '):find(' ' .. tostring(value) .. ' ', 1, true) then
         return ('%s: its %s cannot be %s, but only %s'):format(torch.type(module), field, tostring(value),
            (names:gsub(' ', ' or ')))
      end
   end
end

--- Makes a class refuse to run if one of these fields has any value but those listed for it, with spaces between.
function classes.allow(class, allowed)
   allowedByClass[class] = allowed
   wrap.methods(class, {updateOutput = function(pass, self, ...)
      local refusal = classes.refusal(self, class)
      if refusal then error(refusal, 0) end
      return pass(self, ...)
   end})
end

--- Adds methods that only tune cuDNN.
function classes.ignore(class, ...)
   for _, name in ipairs{...} do
      class[name] = function(self) return self end
   end
end

classes.workspace = require 'clcore.nn.workspace'

return classes
