-- MPI reads and writes contiguous host memory. This brings any tensor there and back.

local elements = require 'clcore.elements'

local staging = {}

-- MPI has no halves, and some builds of Open MPI saturate sums of 8 and 16 bits where Torch wraps them.
local SUMMED_AS = {Byte = 'Int', Char = 'Int', Short = 'Int', Half = 'Float'}

local function classOf(name)
   return torch.getmetatable('torch.' .. name .. 'Tensor')
end

--- The entry in clcore.elements of a tensor on the host or a device, and nil for anything else.
function staging.elementOf(value)
   return torch.isTensor(value) and elements.named[torch.type(value):match '^torch%.(%a+)Tensor$'] or nil
end

--- What must be alike on all ranks. The place and the strides need not be.
function staging.describe(tensor)
   local size = tensor:nElement() > 0 and table.concat(tensor:size():totable(), 'x') or '0'
   return ('a %s tensor of size %s'):format(staging.elementOf(tensor).host:lower(), size)
end

--- The host's class that holds a tensor's values exactly. The Torch7 of 2016 has no HalfTensor.
function staging.hostClass(tensor)
   return classOf(staging.elementOf(tensor).host) or classOf 'Float'
end

--- The host's class in which they are summed.
function staging.summingClass(tensor)
   local name = staging.elementOf(tensor).host
   return classOf(SUMMED_AS[name] or name)
end

--- MPI's name for the elements of a tensor of such a class.
function staging.datatype(tensor)
   local element = staging.elementOf(tensor)
   return element.isFloating and element.ctype or 'int' .. 8 * tensor:elementSize()
end

--- A contiguous tensor of `class` with as many elements as `tensor`: that very one, if it will do.
function staging.room(tensor, class)
   return getmetatable(tensor) == class and tensor:isContiguous() and tensor or class.new():resize(tensor:size())
end

local function copy(to, from)
   return rawequal(to, from) and to or to:copy(from)
end

--- As `room`, with the values.
function staging.read(tensor, class)
   return copy(staging.room(tensor, class), tensor)
end

--- Takes the values back from what `room` or `read` gave, and returns the tensor.
staging.write = copy

return staging
