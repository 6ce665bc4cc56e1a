-- compare(actual, expected, tolerance, what) raises unless two tensors, numbers or booleans agree.
-- The tolerance is absolute up to 1 and relative above. NaN agrees with NaN, and an infinity only with itself.

local function agree(actual, expected, tolerance)
   if actual == expected then return true end
   if type(actual) ~= 'number' or type(expected) ~= 'number' then return false end
   if expected ~= expected then return actual ~= actual end
   return math.abs(expected) < math.huge and math.abs(actual - expected) <= tolerance * math.max(1, math.abs(expected))
end

local function describe(value)
   if not torch.isTensor(value) then return tostring(value) end
   return value:dim() == 0 and 'an empty tensor' or 'a tensor of size ' .. table.concat(value:size():totable(), 'x')
end

local function elements(tensor)
   local count = tensor:nElement()
   return count == 0 and {} or torch.DoubleTensor(count):copy(tensor):storage():totable()
end

return function(actual, expected, tolerance, what)
   tolerance, what = tolerance or 1e-5, what or 'the result'
   local areTensors = torch.isTensor(actual) and torch.isTensor(expected)
   if not (areTensors and describe(actual) == describe(expected) or agree(actual, expected, tolerance)) then
      error(('%s is %s, and should be %s'):format(what, describe(actual), describe(expected)), 0)
   end
   if not areTensors then return end
   local wanted = elements(expected)
   for i, value in ipairs(elements(actual)) do
      if not agree(value, wanted[i], tolerance) then
         error(('%s has %.9g as element %d of %d, and should have %.9g'):format(what, value, i, #wanted, wanted[i]), 0)
      end
   end
end
