-- Factorisations and solvers. A ClTensor's go to the host's LAPACK, in double precision, and their results come back.

local NAMES = 'eig gels geqrf gesv inverse orgqr ormqr potrf potri potrs pstrf qr svd symeig trtrs'

local function throughHost(name)
   return function(...)
      local arguments, originals, device = {...}, {}, nil
      for i = 1, select('#', ...) do
         local argument = arguments[i]
         if torch.typename(argument) == 'torch.ClTensor' then
            arguments[i], device = argument:double(), argument:nElement() > 0 and argument:getDevice() or device
            originals[torch.pointer(arguments[i])] = argument
         end
      end
      local results = {torch.DoubleTensor.torch[name](unpack(arguments, 1, select('#', ...)))}
      cltorch.withDevice(device or cltorch.getDevice(), function()
         for i, result in ipairs(results) do
            if torch.typename(result) == 'torch.DoubleTensor' then
               results[i] = (originals[torch.pointer(result)] or torch.ClTensor()):resizeAs(result):copy(result)
            end
         end
      end)
      return unpack(results)
   end
end

local function unavailable(name)
   return function() error(('torch.%s needs the LAPACK of Torch7, which the standalone host lacks'):format(name), 2) end
end

return function(Tensor, _, element)
   for name in NAMES:gmatch '%S+' do
      Tensor[name] = (element == 'Cl' and throughHost or unavailable)(name)
      Tensor.torch[name] = Tensor[name]
   end
end
