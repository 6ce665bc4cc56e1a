-- Deep comparison for torch.Tester. Returns how two values differ by more than a tolerance, or nil if they do not.

local nans = require 'torch.nans'

local function numbersDiffer(a, b, tolerance)
   return not (a == b or math.abs(a - b) <= tolerance)
end

local function asTensor(object)
   if not torch.isStorage(object) then return object end
   return torch.DoubleTensor(torch.DoubleStorage(object:size()):copy(object))
end

local function shape(tensor)
   return tensor:dim() == 0 and 'empty' or table.concat(tensor:size():totable(), 'x')
end

local function tensorDifference(a, b, tolerance)
   if shape(a) ~= shape(b) then return ('the sizes are %s and %s'):format(shape(a), shape(b)) end
   if a:dim() == 0 then return nil end
   a, b = nans.tamedCopy(a, torch.DoubleTensor), nans.tamedCopy(b, torch.DoubleTensor)
   local x, y, worst = a:data(), b:data(), nil
   for i = 0, a:nElement() - 1 do
      if numbersDiffer(x[i], y[i], tolerance) then
         local gap = math.abs(x[i] - y[i])
         if not worst or gap > worst or gap ~= gap then worst = gap end
      end
   end
   -- The copies are named here so that they outlive the pointers into them.
   return worst and ('max diff=%s, tolerance=%s, size %s'):format(worst, tolerance, shape(a), b)
end

local function difference(a, b, tolerance, compared)
   if torch.type(a) ~= torch.type(b) then return ('the types are %s and %s'):format(torch.type(a), torch.type(b)) end
   if torch.isTensor(a) or torch.isStorage(a) then return (tensorDifference(asTensor(a), asTensor(b), tolerance)) end
   if type(a) == 'number' then
      return numbersDiffer(a, b, tolerance) and ('%s is not %s, tolerance=%s'):format(a, b, tolerance) or nil
   end
   if type(a) ~= 'table' then return a ~= b and ('%s is not %s'):format(tostring(a), tostring(b)) or nil end

   -- Tables may hold themselves.
   compared[a] = compared[a] or {}
   if compared[a][b] then return nil end
   compared[a][b] = true
   for _, keys in ipairs{a, b} do
      for key in pairs(keys) do
         local found = (keys == a or rawget(a, key) == nil) and difference(a[key], b[key], tolerance, compared)
         if found then return ('at [%s]: %s'):format(tostring(key), found) end
      end
   end
end

return function(a, b, tolerance)
   return difference(a, b, tolerance, {})
end
