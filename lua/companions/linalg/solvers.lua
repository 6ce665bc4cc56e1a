-- LU, Cholesky and QR factorisations, and the solvers that use them. No input is changed.

local matrix = require 'companions.linalg.matrix'

local call, copy = matrix.call, matrix.copy

local solvers = {}

local function solveTriangle(a, b, lower, unit)
   call('solveTriangle', a:t():contiguous():t(), b, lower, unit)
   return b
end

function solvers.gesv(b, a)
   local factors = copy(a)
   local x = copy(b:index(1, torch.LongTensor(call('lu', factors))))
   return solveTriangle(factors, solveTriangle(factors, x, true, true), false), factors
end

function solvers.inverse(a)
   return (solvers.gesv(matrix.identity(a:size(1), a:size(1)), a))
end

function solvers.trtrs(b, a, triangle, transposed, diagonal)
   local flip = transposed == 'T'
   return solveTriangle(flip and a:t() or a, copy(b), (triangle == 'L') ~= flip, diagonal == 'U'), copy(a)
end

-- The native functions work on the lower triangle.
local function asLower(a, triangle)
   return triangle == 'L' and a or a:t()
end

local function cholesky(name, a, triangle)
   local factor = copy(asLower(a, triangle))
   local pivots = call(name, factor)
   return copy(asLower(torch.tril(factor), triangle)), pivots and torch.IntTensor(pivots)
end

function solvers.potrf(a, triangle) return (cholesky('cholesky', a, triangle)) end
function solvers.pstrf(a, triangle) return cholesky('pivotedCholesky', a, triangle) end

function solvers.potrs(b, factor, triangle)
   local lower = asLower(factor, triangle)
   return solveTriangle(lower:t(), solveTriangle(lower, copy(b), true), false)
end

function solvers.potri(factor, triangle)
   return solvers.potrs(matrix.identity(factor:size(1), factor:size(1)), factor, triangle)
end

function solvers.geqrf(a)
   local packed, tau = copy(a), torch.DoubleTensor(math.min(a:size(1), a:size(2)))
   call('qr', packed, tau)
   return packed, tau
end

-- b Q is the transpose of Q' b'.
function solvers.ormqr(packed, tau, b, side, transposed)
   local right = side == 'R'
   local product = copy(right and b:t() or b)
   call('reflect', copy(packed), tau:contiguous(), product, (transposed == 'T') ~= right)
   return right and copy(product:t()) or product
end

-- As in LAPACK, the columns beyond those that `tau` describes are left as they are.
function solvers.orgqr(packed, tau)
   local q, count = copy(packed), tau:size(1)
   q:narrow(2, 1, count):copy(solvers.ormqr(packed, tau, matrix.identity(packed:size(1), count)))
   return q
end

function solvers.qr(a)
   local packed, tau = solvers.geqrf(a)
   local count = tau:size(1)
   return solvers.ormqr(packed, tau, matrix.identity(a:size(1), count)), torch.triu(packed:narrow(1, 1, count))
end

-- The least-squares solution, or where there are more unknowns than equations, the one of least norm.
function solvers.gels(b, a)
   local rows, columns = a:size(1), a:size(2)
   b = copy(b)
   if rows >= columns then
      local packed, tau = solvers.geqrf(a)
      local x = copy(solvers.ormqr(packed, tau, b, 'L', 'T'):narrow(1, 1, columns))
      return solveTriangle(packed:narrow(1, 1, columns), x, false), packed
   end
   local packed, tau = solvers.geqrf(a:t())
   local padded = matrix.new(columns, b:size(2)):zero()
   padded:narrow(1, 1, rows):copy(solveTriangle(packed:narrow(1, 1, rows):t(), b, true))
   return solvers.ormqr(packed, tau, padded), copy(packed:t())
end

return solvers
