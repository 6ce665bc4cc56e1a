-- Names the device on which a module is to run. On host tensors it just runs the module; clnn adds the devices.
local GPU, parent = torch.class('nn.GPU', 'nn.Container')
nn.Decorator.decorate(GPU)

function GPU:__init(module, device, outdevice)
   parent.__init(self)
   self.device, self.outdevice = assert(device, 'nn.GPU needs the number of a device'), outdevice or device
   self:add(module)
end

function GPU:setDevice(device)
   self.device = device or self.device
   return self
end

-- In a file, the type and the device come before the fields.
function GPU:write(file)
   file:writeObject{self._type, self.device}
   parent.write(self, file)
end

function GPU:read(file)
   file:readObject()
   parent.read(self, file)
end

function GPU:__tostring__()
   return ('%s(%d) @ %s'):format(torch.type(self), self.device, tostring(self.modules[1]))
end
