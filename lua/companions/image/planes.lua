-- Carries pictures to the native library, which takes contiguous host tensors of bytes, floats or doubles, and back.

local arguments = require 'companions.image.arguments'

local planes = {}

local HOST_CONVERSIONS = {[''] = 'float', Byte = 'byte', Float = 'float', Half = 'float'}

local function hostConversion(tensor)
   local element = torch.typename(tensor):match '^torch%.(%a*)Tensor$':gsub('^Cl', ''):gsub('^Cuda', '')
   return HOST_CONVERSIONS[element] or 'double'
end

--- The value of full intensity.
function planes.white(tensor)
   return hostConversion(tensor) == 'byte' and 255 or 1
end

--- The tensor itself where the native library can read it, and otherwise a copy.
function planes.onHost(tensor)
   return tensor[hostConversion(tensor)](tensor):contiguous()
end

--- Like `onHost`, with a dimension for the channels.
function planes.of(picture)
   local host = planes.onHost(picture)
   return host:dim() == 2 and host:view(1, host:size(1), host:size(2)) or host
end

--- A tensor's sizes as a list. For small pictures, a LongStorage would cost more than the pixels do.
function planes.sizes(tensor)
   local sizes = {}
   for dim = 1, tensor:dim() do sizes[dim] = tensor:size(dim) end
   return sizes
end

local function hasSizes(tensor, sizes)
   return table.concat(planes.sizes(tensor), 'x') == table.concat(sizes, 'x')
end

--- Gives `values` in `dst`, or without one, in a tensor of the same type as `model`.
function planes.deliver(dst, values, model)
   if not dst then return values:typeAs(model) end
   if not hasSizes(dst, planes.sizes(values)) then dst:resize(values:size()) end
   return dst:copy(values)
end

--- Makes a picture of the given sizes with the native `action(result, source, ...)`. `dst` may be nil, or `src`.
function planes.compute(caller, action, dst, src, sizes, ...)
   local source = planes.of(src)
   local isDirect = dst and torch.typename(dst) == torch.typename(source) and hasSizes(dst, sizes)
      and dst:isContiguous() and torch.pointer(dst:storage()) ~= torch.pointer(source:storage())
   local result = isDirect and dst or arguments.call(caller, source.new, unpack(sizes))
   arguments.call(caller, action, planes.of(result), source, ...)
   return isDirect and dst or planes.deliver(dst, result, src)
end

--- The sizes of a picture like `src` with another height and width.
function planes.sizesLike(src, height, width)
   return src:dim() == 3 and {src:size(1), height, width} or {height, width}
end

--- The sizes of a `dst` that decides how large the result is.
function planes.sizesOf(caller, dst, src)
   local channels = arguments.picture(caller, 'src', src)
   local fits = arguments.picture(caller, 'dst', dst) == channels
   arguments.check(caller, fits, 'dst', ('a picture with the %d channels of src'):format(channels), dst)
   return planes.sizes(dst)
end

return planes
