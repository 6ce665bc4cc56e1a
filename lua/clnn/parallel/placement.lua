-- Moves tensors, nested tables of them, and modules between devices.
local elements = require 'clcore.elements'

local placement = {}

local function isOnDevice(value)
   return elements.isOnDevice(value) and value:dim() > 0
end

function placement.checkDevice(owner, device)
   device = tonumber(device) or device
   if type(device) ~= 'number' or device < 1 or device % 1 ~= 0 then
      error(('%s: a device is a number from 1, got %s'):format(torch.type(owner), tostring(device)), 0)
   end
   return device
end

-- Under the CUDA alias, a device that the machine lacks stands for one that it has.
function placement.actualDevice(device)
   local alias = package.loaded['cltorch.cuda.devices']
   return alias and alias.actual(device) or device
end

-- The name of the type that `typeName` stands for, since CUDA's name may be an alias.
function placement.resolve(typeName)
   return torch.type(torch.Tensor():type(typeName))
end

-- The 2016 fork's modules do not record their type.
function placement.typeOf(module)
   local tensor = (module:parameters() or {})[1] or torch.isTensor(module.output) and module.output
   return module._type or torch.type(tensor or torch.Tensor())
end

-- The tensors that are set from outside the passes, in classes that do not count them as parameters.
local CONSTANTS = {
   ['nn.Constant'] = 'value', ['nn.AddConstant'] = 'constant_scalar', ['nn.PartialLinear'] = 'partition',
}

local function add(tensors, value)
   if torch.isTensor(value) then tensors[#tensors + 1] = value end
end

-- The parameters, with those that a frozen layer no longer lists, and the constants. A tensor may recur.
function placement.weights(network)
   local tensors = {}
   for _, tensor in ipairs(network:parameters() or {}) do add(tensors, tensor) end
   for _, module in ipairs(network:listModules()) do
      for _, name in ipairs{'weight', 'bias', CONSTANTS[torch.type(module)]} do add(tensors, module[name]) end
   end
   return tensors
end

-- The statistics that evaluation reads.
function placement.statistics(network)
   local tensors = {}
   for _, module in ipairs(network:listModules()) do
      for _, name in ipairs{'running_mean', 'running_var', 'running_std'} do add(tensors, module[name]) end
   end
   return tensors
end

function placement.learnt(network)
   local tensors = placement.weights(network)
   for _, tensor in ipairs(placement.statistics(network)) do add(tensors, tensor) end
   return tensors
end

-- `buffer` with the given size, or a new tensor if it is not on `device` or not of the class of `like`.
function placement.buffer(buffer, like, device, size)
   local fits = isOnDevice(buffer) and buffer.new == like.new and buffer:getDevice() == device
   return fits and buffer:resize(size) or cltorch.withDevice(device, function() return like.new(size) end)
end

-- `source` with each ClTensor on `where`: a device, or tensors in the same nesting whose devices are meant.
-- Those that have to move are copied into buffers[key], which is kept for the next call.
function placement.transfer(buffers, key, source, where)
   if torch.type(source) == 'table' then
      local result = {}
      buffers[key] = torch.type(buffers[key]) == 'table' and buffers[key] or {}
      for name, item in pairs(source) do
         result[name] = placement.transfer(buffers[key], name, item, type(where) == 'table' and where[name] or where)
      end
      return result
   end
   local device = type(where) == 'number' and where or isOnDevice(where) and where:getDevice()
   if not device or not isOnDevice(source) or source:getDevice() == device then return source end
   buffers[key] = placement.buffer(buffers[key], source, device, source:size())
   return buffers[key]:copy(source)
end

local function holdsStrays(value, device, seen)
   if isOnDevice(value) then return value:getDevice() ~= device end
   if type(value) ~= 'table' or seen[value] then return false end
   seen[value] = true
   for _, field in pairs(value) do
      if holdsStrays(field, device, seen) then return true end
   end
   return false
end

-- Converts a module to a type on `device`, from the host or from any other device. `converted` is the cache of
-- Module:type; each device has its own part of it, as tensors can be shared only within one.
function placement.convert(module, typeName, device, converted)
   local key = 'device ' .. device
   converted = converted or {}
   converted[key] = converted[key] or {down = {}, up = {}}
   local isDouble = torch.getmetatable(typeName) == torch.getmetatable 'torch.ClDoubleTensor'
   local hostType = isDouble and 'torch.DoubleTensor' or 'torch.FloatTensor'
   if holdsStrays(module, device, {}) then module:type(hostType, converted[key].down) end
   cltorch.withDevice(device, function() module:type(typeName, converted[key].up) end)
end

-- Makes a function that returns a table private to each object. What it holds is never saved, cloned or converted.
function placement.sideTables()
   local tables = setmetatable({}, {__mode = 'k'})
   return function(owner, fresh)
      if fresh or not tables[owner] then tables[owner] = {} end
      return tables[owner]
   end
end

-- Writes `write` and `read` for a module that lives on the device `deviceOf(module)`. The file has nn.GPU's layout:
-- {type, device}, then the fields. With fewer devices here than where it was saved, the current one stands in.
function placement.serializable(class, deviceOf, relocate)
   function class:write(file)
      local fields = {}
      for name, value in pairs(self) do fields[name] = value end
      file:writeObject{self._type, deviceOf(self)}
      file:writeObject(fields)
   end
   function class:read(file)
      local header = file:readObject()
      local function readFields() nn.Module.read(self, file) end
      if not header[2] or not elements.isDeviceType(header[1]) then return readFields() end
      local function available(device) return device <= cltorch.getDeviceCount() and device or cltorch.getDevice() end
      cltorch.withDevice(available(header[2]), readFields)
      self._type = placement.resolve(header[1])
      relocate(self, available)
   end
end

return placement
