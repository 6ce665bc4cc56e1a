-- LuaJIT keeps its types in the spare bits of negative NaNs, and the FFI loads floats unchecked: a NaN from a file
-- could turn into nil, or into a pointer. Floats of unknown origin pass through here before Lua reads them.

local ffi = require 'ffi'

local Words = ffi.typeof 'uint32_t *'
local HIGH_WORD_OF_MINUS_INFINITY = {[4] = 0xff800000, [8] = 0xfff00000}

local nans = {}

-- Gives the negative NaNs among `count` floats of `size` bytes the plain bit pattern, in place. Returns `values`.
function nans.tame(values, count, size)
   local words, step, limit = ffi.cast(Words, values), size / 4, HIGH_WORD_OF_MINUS_INFINITY[size]
   for i = 0, count - 1 do
      if words[i * step + step - 1] > limit then values[i] = 0 / 0 end
   end
   return values
end

-- A contiguous copy of a tensor, of class `Tensor`, that is safe to read through `data()`.
function nans.tamedCopy(tensor, Tensor)
   local copy = Tensor(tensor:size()):copy(tensor)
   nans.tame(copy:data(), copy:nElement(), copy:elementSize())
   return copy
end

return nans
