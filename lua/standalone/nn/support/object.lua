-- The methods that modules and criteria share.
return function(class)
   function class:forward(input, target)
      return self:updateOutput(input, target)
   end

   -- A deep copy, which shares the named fields with the original.
   function class:clone(...)
      local file = torch.MemoryFile('rw'):binary()
      file:writeObject(self)
      file:seek(1)
      local copy = file:readObject()
      file:close()
      if ... then copy:share(self, ...) end
      return copy
   end

   for method, element in pairs{float = 'Float', double = 'Double', cuda = 'Cuda', cudaDouble = 'CudaDouble',
         cudaHalf = 'CudaHalf'} do
      class[method] = function(self, ...) return self:type('torch.' .. element .. 'Tensor', ...) end
   end
end
