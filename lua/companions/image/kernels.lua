-- Gaussian and Laplacian kernels.

local arguments = require 'companions.image.arguments'
local planes = require 'companions.image.planes'

local kernels = {}

local NAMES = {
   'size', 'sigma', 'amplitude', 'normalize', 'width', 'height', 'sigma_horz', 'sigma_vert', 'mean_horz', 'mean_vert',
   'tensor',
}

-- For each of `count` places, half the square of its distance from the mean, in standard deviations.
-- The mean and sigma are fractions of `unit`.
local function halfSquares(caller, count, mean, sigma, unit)
   count = arguments.whole(caller, 'the size', count)
   arguments.check(caller, count >= 1, 'the size', 'at least 1', count)
   mean, sigma = arguments.number(caller, 'the mean', mean or 0.5), arguments.number(caller, 'sigma', sigma)
   return torch.DoubleTensor():range(1, count):add(-0.5 - mean * unit):div(sigma * unit):pow(2):div(2)
end

local function halfSquaresOnPlane(caller, given, sigma, isTransposed)
   local height, width = given.height or given.size or 3, given.width or given.size or 3
   if given.tensor then
      arguments.check(caller, torch.isTensor(given.tensor) and given.tensor:dim() == 2, 'tensor', 'a matrix',
         given.tensor)
      height, width = given.tensor:size(1), given.tensor:size(2)
   end
   local function along(count, isVertical)
      local axis, unit = isVertical and '_vert' or '_horz', isVertical and height or width
      return halfSquares(caller, count, given['mean' .. axis], given['sigma' .. axis] or given.sigma or sigma, unit)
   end
   local down, across = along(height, not isTransposed), along(width, isTransposed)
   local plane = across:repeatTensor(down:size(1), 1)
   return plane:add(down:view(-1, 1):expandAs(plane))
end

local function finish(caller, values, given)
   values:mul(arguments.number(caller, 'the amplitude', given.amplitude or 1))
   if given.normalize then values:div(values:sum()) end
   if given.tensor and planes.white(given.tensor) == 255 then values:round():clamp(0, 255) end
   return planes.deliver(given.tensor, values, torch.Tensor())
end

-- (size, sigma, amplitude, normalize, width, height, sigma_horz, sigma_vert, mean_horz, mean_vert, tensor)
function kernels.gaussian(...)
   local given = arguments.named(NAMES, ...)
   -- As in Torch, this kernel alone drops a size's fraction before it places the mean.
   for _, side in ipairs{'width', 'height'} do
      given[side] = arguments.whole('image.gaussian', 'the size', given[side] or given.size or 3)
   end
   return finish('image.gaussian', halfSquaresOnPlane('image.gaussian', given, 0.25):mul(-1):exp(), given)
end

-- (size, sigma, amplitude, normalize, mean, tensor)
function kernels.gaussian1D(...)
   local caller = 'image.gaussian1D'
   local given = arguments.named({'size', 'sigma', 'amplitude', 'normalize', 'mean', 'tensor'}, ...)
   local size = given.tensor and arguments.tensor(caller, 'tensor', given.tensor):nElement() or given.size or 3
   return finish(caller, halfSquares(caller, size, given.mean, given.sigma or 0.25, size):mul(-1):exp(), given)
end

-- As in Torch, the horizontal settings go down the rows, and the vertical ones across.
-- (size, sigma, amplitude, normalize, width, height, sigma_horz, sigma_vert, mean_horz, mean_vert, tensor)
function kernels.laplacian(...)
   local given = arguments.named(NAMES, ...)
   local exponent = halfSquaresOnPlane('image.laplacian', given, 0.1, true):mul(-1)
   return finish('image.laplacian', torch.exp(exponent):cmul(exponent + 1), given)
end

return kernels
