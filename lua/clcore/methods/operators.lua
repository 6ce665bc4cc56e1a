-- Arithmetic operators. Each returns a new tensor.

return function(Tensor)
   local functions = Tensor.torch

   function Tensor.__add__(a, b)
      if type(a) == 'number' then return functions.add(b, a) end
      return functions.add(a, b)
   end

   function Tensor.__sub__(a, b)
      if type(a) == 'number' then return functions.neg(b):add(a) end
      return functions.csub(a, b)
   end

   function Tensor.__unm__(a)
      return functions.neg(a)
   end

   function Tensor.__mul__(a, b)
      if type(a) == 'number' then return functions.mul(b, a) end
      if not torch.isTensor(b) then return functions.mul(a, b) end
      if b:dim() ~= 1 then return functions.mm(a, b) end
      return a:dim() == 1 and functions.dot(a, b) or functions.mv(a, b)
   end

   function Tensor.__div__(a, b)
      return functions.div(a, b)
   end

   function Tensor.__mod__(a, b)
      return functions.remainder(a, b)
   end
end
