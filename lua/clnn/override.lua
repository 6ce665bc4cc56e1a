-- Replaces methods of stock nn classes for device tensors only. Nothing is stored in the modules, so loaded ones are
-- served too, and one that has gone back to the CPU runs the stock code.

local ofDeviceTensor = require('clcore.elements').ofDeviceTensor

local override = {
   replaced = setmetatable({}, {__mode = 'k'}), -- for each method installed here, the one that it replaced
}

local ClTensor, ClLongTensor = torch.getmetatable 'torch.ClTensor', torch.getmetatable 'torch.ClLongTensor'

--- Whether a value is a tensor on the device, or a table that starts with one.
function override.isCl(value)
   while type(value) == 'table' do value = value[1] end
   return ofDeviceTensor[getmetatable(value)] ~= nil
end

local isCl = override.isCl

local function inputIsCl(_, input)
   return isCl(input)
end

--- Installs `methods` in the class of that name, if this nn has it. Each is called in place of the stock method
-- whenever `applies(module, ...)` holds: by default, when the input is on the device.
-- Returns the stock methods by name, for replacements that only wrap them.
function override.methods(className, methods, applies)
   local class, stock = torch.getmetatable(className), {}
   applies = applies or inputIsCl
   for name, onDevice in pairs(class and methods or {}) do
      local original = class[name]
      stock[name] = original
      rawset(class, name, function(self, ...)
         if applies(self, ...) then return onDevice(self, ...) end
         return original(self, ...)
      end)
      override.replaced[class[name]] = original
   end
   return stock
end

--- The tensor of a class in `module[field]`, which replaces whatever else was there, such as a CPU run's LongTensor.
function override.buffer(module, field, class)
   if getmetatable(module[field]) ~= class then module[field] = class.new() end
   return module[field]
end

--- The class for indices into a tensor. Beside a ClTensor they are floats too.
function override.indexClass(tensor)
   return getmetatable(tensor) == ClTensor and ClTensor or ClLongTensor
end

--- As `buffer`, for indices into the module's output.
function override.indexBuffer(module, field)
   return override.buffer(module, field, override.indexClass(module.output))
end

--- Class numbers for a THNN operation, which takes them as a tensor of any type.
function override.target(target)
   return type(target) == 'number' and torch.DoubleTensor{target} or target
end

return override
