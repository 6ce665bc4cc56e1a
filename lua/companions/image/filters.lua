-- Convolution, and what is built on it.

local arguments = require 'companions.image.arguments'
local geometry = require 'companions.image.geometry'
local kernels = require 'companions.image.kernels'
local planes = require 'companions.image.planes'

local filters = {}

-- `src` and `kernel` are host tensors of one type. A matrix stands for the same one in every channel.
local function convolve(src, kernel, mode)
   if src:dim() == 3 and kernel:dim() == 2 then kernel = kernel:repeatTensor(src:size(1), 1, 1) end
   if src:dim() == 2 and kernel:dim() == 3 then src = src:repeatTensor(kernel:size(1), 1, 1) end
   local result = torch.conv2(src, kernel, mode == 'valid' and 'V' or 'F')
   if mode ~= 'same' then return result end
   for fromLast = 0, 1 do
      local first = math.ceil(kernel:size(kernel:dim() - fromLast) / 2)
      result = result:narrow(result:dim() - fromLast, first, src:size(src:dim() - fromLast))
   end
   return result:contiguous()
end

-- ([dst,] src, kernel [, mode])
function filters.convolve(...)
   local caller = 'image.convolve'
   local dst, src, kernel, mode = arguments.optionalResult(2, ...)
   arguments.picture(caller, 'src', src)
   arguments.tensor(caller, 'the kernel', kernel)
   mode = arguments.choice(caller, 'the mode', mode, {'valid', 'full', 'same'})
   local source = planes.onHost(src)
   return planes.deliver(dst, arguments.call(caller, convolve, source, kernel:typeAs(source), mode), src)
end

-- ([dst,] src, scales)
function filters.gaussianpyramid(...)
   local caller = 'image.gaussianpyramid'
   local levels, src, scales = ...
   if torch.isTensor(levels) then levels, src, scales = {}, ... end
   local _, height, width = arguments.picture(caller, 'src', src)
   arguments.check(caller, type(scales) == 'table', 'the scales', 'a list of numbers', scales)
   local source = planes.onHost(src)
   local isBytes = planes.white(src) == 255
   local level = isBytes and source:float() or source
   local blur = kernels.gaussian{normalize = true, tensor = level.new(3, 3)}
   for index, scale in ipairs(scales) do
      if index > 1 then level = convolve(level, blur, 'same') end
      level = geometry.scale(level, math.max(width * scale, 1), math.max(height * scale, 1), 'simple')
      levels[index] = planes.deliver(levels[index], isBytes and torch.round(level) or level, src)
   end
   return levels
end

local function greyMatrix(caller, src)
   local channels, height, width = arguments.picture(caller, 'src', src)
   arguments.check(caller, channels == 1, 'src', 'a picture with one channel', src)
   return torch.DoubleTensor(height, width):copy(src)
end

local function kernelMatrix(caller, kernel)
   arguments.check(caller, torch.isTensor(kernel) and kernel:dim() == 2, 'the kernel', 'a matrix', kernel)
   return kernel:double()
end

-- The part of `whole` that lies under the middle of the kernel in a valid convolution.
local function interior(whole, kernel)
   for dim = 1, 2 do
      whole = whole:narrow(dim, math.floor(kernel:size(dim) / 2) + 1, whole:size(dim) - kernel:size(dim) + 1)
   end
   return whole
end

function filters.lcn(src, kernel)
   local grey = greyMatrix('image.lcn', src)
   kernel = kernelMatrix('image.lcn', kernel or kernels.gaussian{size = 9, sigma = 1.591 / 9, normalize = true})
   grey:add(-grey:mean())
   if grey:std() > 0 then grey:div(grey:std()) end
   local mean = arguments.call('image.lcn', convolve, grey, kernel, 'valid')
   local variance = convolve(torch.cmul(grey, grey), kernel, 'valid'):addcmul(-1, mean, mean)
   local result = (interior(grey, kernel) - mean):cdiv(variance:cmax(1):sqrt())
   return result:typeAs(planes.white(src) == 1 and src or torch.Tensor())
end

-- For each pixel, how many of the kernel's ones lie on ones; and how many the kernel has.
local function countNeighbours(caller, src, kernel, outside, slide)
   local grey = greyMatrix(caller, src)
   kernel = kernelMatrix(caller, kernel or torch.DoubleTensor(3, 3):fill(1))
   local padded = grey.new(grey:size(1) + kernel:size(1) - 1, grey:size(2) + kernel:size(2) - 1)
   interior(padded:fill(arguments.number(caller, 'pad', outside)), kernel):copy(grey)
   return slide(padded, kernel):view(src:size()), kernel:sum()
end

function filters.erode(src, kernel, outside)
   local counts, total = countNeighbours('image.erode', src, kernel, outside or 1, torch.conv2)
   return counts:eq(total):typeAs(src)
end

function filters.dilate(src, kernel, outside)
   return countNeighbours('image.dilate', src, kernel, outside or 0, torch.xcorr2):gt(0):typeAs(src)
end

return filters
