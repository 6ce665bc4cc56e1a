-- Torch's .t7 layout for tensors and storages. A ClStorage is written as a FloatStorage would be.

return function(Tensor, Storage, element)
   local stored = element == 'Cl' and 'Float' or element
   local readValues, writeValues = 'read' .. stored, 'write' .. stored

   function Storage:write(file)
      file:writeLong(self:size())
      file[writeValues](file, element == 'Cl' and torch.FloatStorage(self:size()):copy(self) or self)
   end

   function Storage:read(file)
      local size = file:readLong()
      if size < 0 then error('the file is corrupt: a storage has a negative size', 0) end
      if size == 0 then return self:resize(0) end
      -- The standalone host has checked the length against the file, so its own storages are read in place.
      if element ~= 'Cl' then return file[readValues](file, self:resize(size)) end
      local values = file[readValues](file, size)
      self:resize(size):copy(values)
   end

   function Tensor:write(file)
      file:writeInt(self:dim())
      file:writeLong(self:size())
      file:writeLong(self:stride())
      file:writeLong(self:storageOffset())
      file:writeObject(self:storage())
   end

   function Tensor:read(file)
      local rank = file:readInt()
      if rank < 0 or rank > 64 then error(('the file is corrupt: a tensor has %d dimensions'):format(rank), 0) end
      local sizes, strides = file:readLong(rank), file:readLong(rank)
      local offset, storage = file:readLong(), file:readObject()
      if storage == nil and rank == 0 then return end
      if torch.getmetatable(torch.typename(storage) or '') ~= Storage then
         error(('the file is corrupt: a tensor has a %s for its storage'):format(torch.type(storage)), 0)
      end
      local last = offset
      for dim = 1, rank do
         if sizes[dim] < 1 or strides[dim] < 0 then last = math.huge end
         last = last + (sizes[dim] - 1) * strides[dim]
      end
      if rank > 0 and last > storage:size() then error('the file is corrupt: a tensor reaches past its storage', 0) end
      self:set(storage, offset, sizes, strides)
   end
end
