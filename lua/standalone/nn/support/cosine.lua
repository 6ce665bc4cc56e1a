-- The cosine between the rows of two matrices, or between two vectors.
local common = require 'nn.support.common'

local cosine = {}

-- Added to each squared length, so that a row of zeros has a cosine of 0.
local EPSILON = 1e-12

-- The rows, their squared lengths, their dot products, and 1 / the products of their lengths.
local function measure(pair)
   local a, b = common.rows(pair[1]), common.rows(pair[2])
   local squares = {torch.cmul(a, a):sum(2):add(EPSILON), torch.cmul(b, b):sum(2):add(EPSILON)}
   return {a, b}, squares, torch.cmul(a, b):sum(2), torch.cmul(squares[1], squares[2]):pow(-0.5)
end

-- A vector, with the cosine of each row.
function cosine.values(result, pair)
   local _, _, dots, scales = measure(pair)
   return result:cmul(dots, scales):resize(dots:size(1))
end

-- Fills the list `gradients` from `slopes`, the derivatives by each row's cosine.
function cosine.gradients(gradients, pair, slopes)
   local rows, squares, dots, scales = measure(pair)
   scales:cmul(slopes)
   for i, own in ipairs(rows) do
      local gradient = common.slot(gradients, i, own):cmul(own, torch.cdiv(dots, squares[i]):expandAs(own))
      gradient:add(rows[3 - i], -1, gradient):cmul(scales:expandAs(own)):resizeAs(pair[i])
   end
   return gradients
end

return cosine
