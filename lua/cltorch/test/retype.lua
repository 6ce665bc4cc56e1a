-- Turns a call of the table of operations, which is written for floats, into one for another element type.
--
-- The host computes the expected values: on its own integers of that type, and otherwise in double precision.

local inputs = require 'cltorch.test.inputs'
local setOf = require 'clcore.setOf'

local OF_INTEGERS = setOf [[
   add csub mul div cmul cdiv addcmul addcdiv clamp cmax cmin fmod cfmod mod cmod remainder cremainder sign
   bitand cbitand bitor cbitor bitxor cbitxor lshift rshift lt le gt ge eq ne fill zero copy clone apply map map2
   sum prod max min cumsum cumprod trace numel equal mm addmm mv addmv ger addr bmm baddbmm addbmm cross conv2 xcorr2
   sort topk kthvalue median mode gather scatter index indexFill indexCopy indexAdd
   maskedFill maskedSelect maskedCopy nonzero cat reshape repeatTensor triu tril diag zeros ones eye
   narrow select sub transpose permute unfold expand squeeze split chunk
]]
-- Their second result is open where values are equal, as they often are once they have been rounded.
local RANKING = setOf 'sort topk kthvalue median mode max min'
local TOLERANCES = {Half = 4e-3, Double = 1e-9}

-- Never 0, as Torch7 would die of dividing by it.
local function whole(value, element)
   local size = 1 + math.floor(math.abs(value) * 37) % 11
   return value < 0 and element.host ~= 'Byte' and -size or size
end

-- The nearest number of 11 significant bits that is not past the largest half.
local function half(value)
   if value ~= value or math.abs(value) == math.huge then return value end
   local fraction, exponent = math.frexp(math.max(-65504, math.min(65504, value)))
   return math.ldexp(math.floor(fraction * 2^11 + 0.5), exponent - 11)
end

local function retypeArgument(argument, element)
   local convert = not element.isFloating and whole or element.host == 'Half' and half
   if not convert then return argument end
   if type(argument) == 'number' and argument % 1 ~= 0 then return convert(argument, element) end
   if not inputs.isInput(argument) or argument.role ~= 'values' then return argument end
   -- Torch7 has `all` and `any` for bytes alone.
   local floatingType = argument.hostType == 'Byte' and 'Byte' or 'Double'
   return inputs.converted(argument, element.isFloating and floatingType or element.host, function(value)
      return convert(value, element)
   end)
end

--- Gives nil if the type has no such function, or if the call needs a range or a precision that the type lacks.
return function(call, element)
   local applies = OF_INTEGERS[call[1]] and not call.needsFractions
   if element.isFloating then applies = not call.needsIntegers and not (call.needsFloats and element.host == 'Half') end
   if not applies then return nil end
   if element.host == 'Float' then return call end
   local retyped = {}
   for key, value in pairs(call) do
      retyped[key] = type(key) == 'number' and retypeArgument(value, element) or value
   end
   retyped.tolerance = TOLERANCES[element.host] or 0
   if RANKING[call[1]] and element.host ~= 'Double' then retyped.keep = 1 end
   return retyped
end
