-- Describes the tensors that a test passes, and makes them on the host or on the device, in several layouts.

local inputs = {}

local Input = {}

function inputs.isInput(value)
   return getmetatable(value) == Input
end

-- A generator of its own gives the same values everywhere. Each is a multiple of 2^-12, which a float holds.
local function generator(seed)
   local state = seed * 7919 + 104729
   return function()
      state = state * 48271 % 2147483647
      return state % 4096 / 4096
   end
end

local ROLES = {Double = 'values', Long = 'indices', Byte = 'mask'}

--- `value(draw, position)` gives each element. `hostType` is what Torch's CPU functions want, by default Double.
local function describe(sizes, value, hostType)
   hostType = hostType or 'Double'
   return setmetatable({sizes = sizes, value = value, hostType = hostType, role = ROLES[hostType]}, Input)
end

--- Other values, for a tensor of another host type.
function inputs.converted(input, hostType, convert)
   local converted = describe(input.sizes, function(...) return convert(input.value(...)) end)
   converted.hostType = hostType
   return converted
end

function inputs.between(low, high, ...)
   return describe({...}, function(draw) return low + (high - low) * draw() end)
end

function inputs.real(...) return inputs.between(-2, 2, ...) end

--- Small whole numbers, so that there are many ties, and sums are exact.
function inputs.whole(...)
   return describe({...}, function(draw) return math.floor(draw() * 7) - 3 end)
end

--- No two are equal, so that the order of a sort is the same everywhere.
function inputs.distinct(...)
   return describe({...}, function(_, position) return (position * 48271 % 1000003 - 500000) / 64 end)
end

function inputs.index(limit, ...)
   return describe({...}, function(draw) return 1 + math.floor(draw() * limit) end, 'Long')
end

function inputs.mask(...)
   return describe({...}, function(draw) return draw() < 0.4 and 1 or 0 end, 'Byte')
end

--- Goes through a list, and stays `pace` elements on each value.
function inputs.cycle(values, pace, ...)
   return describe({...}, function(_, position) return values[math.floor((position - 1) / pace) % #values + 1] end)
end

--- The input's values, in a contiguous tensor of its host type.
function inputs.values(input, seed)
   local tensor, draw, position = torch[input.hostType .. 'Tensor'](unpack(input.sizes)), generator(seed), 0
   -- Torch7's apply loads the old values through the FFI, where stray bits can pass for a Lua object and crash.
   return tensor:zero():apply(function()
      position = position + 1
      return input.value(draw, position)
   end)
end

--- Each makes a tensor of a class, with the given sizes, in a storage that is otherwise filled with ones.
inputs.layouts = {}

function inputs.layouts.contiguous(class, sizes)
   return class():resize(unpack(sizes))
end

-- The dimensions lie in reverse order, with a margin on every side.
function inputs.layouts.strided(class, sizes)
   local padded, order = {}, {}
   for dim, size in ipairs(sizes) do padded[#sizes + 1 - dim], order[dim] = size + 2, #sizes + 1 - dim end
   padded[#sizes + 1] = 2
   local tensor = class():resize(unpack(padded)):fill(1):select(#sizes + 1, 2):permute(unpack(order))
   for dim, size in ipairs(sizes) do tensor = tensor:narrow(dim, 2, size) end
   return tensor
end

return inputs
