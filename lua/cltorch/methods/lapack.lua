-- Factorisations and solvers. A ClTensor's go to the host's LAPACK, in double precision, and their results come back.

-- The inputs, which follow any results: a (m)atrix, a (s)quare one, a (v)ector, or (r)ight-hand sides of either rank.
local INPUTS = {
   eig = 's', gels = 'rm', geqrf = 'm', gesv = 'rs', inverse = 's', orgqr = 'mv', ormqr = 'mvm', potrf = 's',
   potri = 's', potrs = 'rs', pstrf = 's', qr = 'm', svd = 'm', symeig = 's', trtrs = 'rs',
}

local fits = {
   m = function(x) return x:dim() == 2 end,
   s = function(x) return x:dim() == 2 and x:size(1) == x:size(2) end,
   v = function(x, before) return x:dim() == 1 and x:size(1) <= math.min(before:size(1), before:size(2)) end,
   r = function(x) return x:dim() == 1 or x:dim() == 2 end,
}

-- Torch7 hands some ill-shaped tensors on to LAPACK, and crashes.
local function checkShapes(name, ...)
   local kinds, tensors, shapes, side = INPUTS[name], {}, {}, nil
   for i = 1, select('#', ...) do
      local argument = select(i, ...)
      if torch.isTensor(argument) then
         table.insert(tensors, argument)
         table.insert(shapes, argument:dim() > 0 and table.concat(argument:size():totable(), 'x') or 'empty')
      end
      side = side or type(argument) == 'string' and argument
   end
   local inputs = {unpack(tensors, math.max(#tensors - #kinds + 1, 1))}
   local isGood = #inputs == #kinds
   for i, input in ipairs(inputs) do isGood = isGood and fits[kinds:sub(i, i)](input, inputs[i - 1]) end
   if isGood and kinds:find '^r' then isGood = inputs[1]:size(1) == inputs[2]:size(1) end
   if isGood and name == 'ormqr' then isGood = inputs[1]:size(1) == inputs[3]:size(side == 'R' and 2 or 1) end
   if not isGood then error(('torch.%s: unsuitable tensor sizes (%s)'):format(name, table.concat(shapes, ', ')), 3) end
end

-- Torch7's ormqr takes this order for granted, as that of its own geqrf.
local function columnMajor(tensor)
   return tensor:dim() == 2 and tensor:t():double():t() or tensor:double()
end

local function throughHost(name)
   return function(...)
      checkShapes(name, ...)
      local arguments, originals, device = {...}, {}, nil
      for i = 1, select('#', ...) do
         local argument = arguments[i]
         if torch.typename(argument) == 'torch.ClTensor' then
            arguments[i], device = columnMajor(argument), argument:nElement() > 0 and argument:getDevice() or device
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
   for name in pairs(INPUTS) do
      Tensor[name] = (element == 'Cl' and throughHost or unavailable)(name)
      Tensor.torch[name] = Tensor[name]
   end
end
