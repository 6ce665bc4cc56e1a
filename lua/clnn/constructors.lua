-- nn.ClLinear and its like: the stock module, converted as soon as it is built. It keeps its stock class, so a saved
-- network needs clnn only for its tensors.

local constructors = {}

for name in pairs(nn) do
   local class = type(name) == 'string' and not name:find '^Cl%u' and torch.getmetatable('nn.' .. name)
   if class and class.cl and not rawget(nn, 'Cl' .. name) then
      constructors['Cl' .. name] = function(...) return nn[name](...):cl() end
   end
end

for name, constructor in pairs(constructors) do rawset(nn, name, constructor) end
