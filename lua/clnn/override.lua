-- Replaces methods of stock nn classes for ClTensors only. Nothing is stored in the modules, so loaded ones are served
-- too, and one that has gone back to the CPU runs the stock code.

local override = {}

-- Comparing metatables costs compiled code nothing, where torch.typename is a call into C.
local ClTensor = torch.getmetatable 'torch.ClTensor'

--- Whether a value is a ClTensor, or a table that starts with one.
function override.isCl(value)
   while type(value) == 'table' do value = value[1] end
   return getmetatable(value) == ClTensor
end

local isCl = override.isCl

local function inputIsCl(_, input)
   return isCl(input)
end

--- Installs `methods` in the class of that name, if this nn has it. Each is called in place of the stock method
-- whenever `applies(module, firstArgument)` holds: by default, when the input is a ClTensor.
-- Returns the stock methods by name, for replacements that only wrap them.
function override.methods(className, methods, applies)
   local class, stock = torch.getmetatable(className), {}
   applies = applies or inputIsCl
   for name, onDevice in pairs(class and methods or {}) do
      local original = class[name]
      stock[name] = original
      rawset(class, name, function(self, ...)
         if applies(self, (...)) then return onDevice(self, ...) end
         return original(self, ...)
      end)
   end
   return stock
end

--- The ClTensor in `module[field]`, which replaces whatever else was there, such as a CPU run's LongTensor.
function override.buffer(module, field)
   if getmetatable(module[field]) ~= ClTensor then module[field] = torch.ClTensor() end
   return module[field]
end

--- Class numbers for a THNN operation, which takes them as a tensor of any type.
function override.target(target)
   return type(target) == 'number' and torch.FloatTensor{target} or target
end

return override
