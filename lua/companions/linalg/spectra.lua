-- Eigenvalues and singular values. No input is changed.

local matrix = require 'companions.linalg.matrix'

local call, copy = matrix.call, matrix.copy

local spectra = {}

-- The iterations cannot end on such a matrix.
local function finite(a)
   if torch.mul(a, 0):sum() ~= 0 then error('the matrix holds a NaN or an infinity', 0) end
   return copy(a)
end

function spectra.symeig(a, job, triangle)
   local n = a:size(1)
   local values, vectors = torch.DoubleTensor(n), job == 'V' and matrix.new(n, n) or nil
   call('symeig', finite(torch.tril(triangle == 'L' and a or a:t())), values, vectors)
   return values, vectors or torch.DoubleTensor()
end

-- LAPACK's scale for a complex vector: a norm of 1, with the largest element real.
local function normalizePair(real, imaginary)
   local squares = torch.cmul(real, real):addcmul(imaginary, imaginary)
   local largest, place = squares:max(1)
   local scale = math.sqrt(largest[1] * squares:sum())
   local cosine, sine = real[place[1]] / scale, imaginary[place[1]] / scale
   local turned = torch.mul(real, cosine):add(sine, imaginary)
   imaginary:mul(cosine):add(-sine, real)[place[1]] = 0
   real:copy(turned)
end

function spectra.eig(a, job)
   local n = a:size(1)
   local real, imaginary, vectors = torch.DoubleTensor(n), torch.DoubleTensor(n), job == 'V' and matrix.new(n, n) or nil
   call('eig', finite(a), real, imaginary, vectors)
   for i = 1, vectors and n or 0 do
      local vector = vectors:select(2, i)
      if imaginary[i] == 0 then vector:div(vector:norm()) end
      if imaginary[i] > 0 then normalizePair(vector, vectors:select(2, i + 1)) end
   end
   return torch.cat(real, imaginary, 2), vectors or torch.DoubleTensor()
end

function spectra.svd(a, extent)
   local rows, columns = a:size(1), a:size(2)
   local count = math.min(rows, columns)
   local u, s = matrix.new(rows, extent == 'A' and rows or count), torch.DoubleTensor(count)
   local v = matrix.new(columns, extent == 'A' and columns or count)
   call('svd', finite(a), u, s, v)
   return u, s, v:contiguous()
end

return spectra
