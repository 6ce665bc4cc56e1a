-- Each factorisation must rebuild its matrix. The figures were recorded from Torch7 with OpenBLAS.

require 'cltorch'
local support = require 'spec.standalone.support'
local itStandalone = support.itStandalone
local compare = require 'cltorch.test.compare'

local D = torch.DoubleTensor

for name, tolerance in pairs{DoubleTensor = 1e-9, FloatTensor = 2e-3, ClTensor = 2e-3} do
   local T = torch[name]
   local function random(rows, columns) return T(rows, columns):copy(D(rows, columns):normal()) end
   local function same(actual, expected)
      assert.equal(T.__typename, torch.type(actual))
      compare(actual, expected:double(), tolerance)
   end
   local function identity(n) return T():eye(n) end

   describe('on a ' .. name, function()
      before_each(function() torch.manualSeed(1) end)

      -- 70 is more than one block of reflections.
      it('qr and svd rebuild tall, wide and singular matrices', function()
         for _, a in ipairs{random(70, 40), random(3, 5), random(6, 2) * random(2, 5), T(3, 2):zero()} do
            local q, r = torch.qr(a)
            same(q * r, a)
            same(q:t() * q, identity(q:size(2)))
            local u, s, v = torch.svd(a)
            same(u * torch.diag(s) * v:t(), a)
            u = torch.svd(a, 'A')
            same(u * u:t(), identity(a:size(1)))
         end
      end)

      it('the solvers solve', function()
         local a, b = random(6, 6), random(6, 2)
         local positive = a * a:t() + identity(6)
         same(a * torch.gesv(b, a), b)
         same(a * torch.inverse(a), identity(6))
         same(torch.tril(positive):t() * torch.trtrs(b, positive, 'L', 'T'), b)
         for _, triangle in ipairs{'U', 'L'} do
            local factor = torch.potrf(positive, triangle)
            same(positive * torch.potrs(b, factor, triangle), b)
            same(positive * torch.potri(factor, triangle), identity(6))
         end
         local tall, wide = random(6, 3), random(6, 8)
         same(tall:t() * (tall * torch.gels(b, tall):narrow(1, 1, 3)), tall:t() * b)
         same(torch.gels(b, wide), wide:t() * torch.gesv(b, wide * wide:t()))
      end)

      it('symeig reads one triangle', function()
         local a = random(5, 5)
         local values, vectors = torch.symeig(a, 'V', 'L')
         same(vectors * torch.diag(values) * vectors:t(), torch.tril(a) + torch.tril(a, -1):t())
         same(torch.symeig(a:t()), torch.sort(values))
      end)
   end)
end

describe("LAPACK's forms", function()
   it('are kept by geqrf, gesv, pstrf and eig', function()
      local packed, tau = torch.geqrf(D{{1, 2}, {3, 4}, {5, 7}})
      compare(packed, D{{-5.9161, -8.2825}, {0.43377, 0.63246}, {0.72295, 0.39697}}, 1e-4)
      compare(tau, D{1.169, 1.7277}, 1e-4)
      local general = D{{1, 2, 0}, {-2, 1, 3}, {0, 1, 4}}
      compare(torch.ormqr(packed, tau, general, 'R', 'T')[1], D{1.7283, -1.1395, -0.84515}, 1e-4)
      compare(select(2, torch.gesv(D{1, 2, 3}, general)), D{{-2, 1, 3}, {-0.5, 2.5, 1.5}, {0, 0.4, 3.4}})
      assert.same({3, 1, 2}, select(2, torch.pstrf(D{{4, 1, 2}, {1, 3, 0}, {2, 0, 5}})):totable())
      local values, vectors = torch.eig(D{{1, 2, 0}, {-2, 1, 1}, {0, 1, 4}}, 'V')
      compare(values, D{{0.88801, 1.926}, {0.88801, -1.926}, {4.224, 0}}, 1e-4)
      compare(vectors, D{{0.70711, 0, 0.13436}, {-0.039594, 0.68095, 0.21658}, {0.10712, -0.15252, 0.96697}}, 1e-4)
   end)

   it('let the inputs be the results', function()
      local b, a = D{{3, 1}, {4, 1}}, D{{2, 1}, {0, 4}}
      assert.is_true(rawequal(b, torch.gesv(b, a, b, a)))
      assert.same({{1, 0.375}, {1, 0.25}}, b:totable())
      assert.is_false(torch.inverse(D(2, 2), a):isContiguous())
   end)

   itStandalone('are refused with the cause, and the results left as they were', function()
      local result = D{7}
      assert.matches('torch.inverse: the matrix is singular', support.raised(torch.inverse, result, D{{1, 2}, {2, 4}}))
      assert.same({7}, result:totable())
      assert.matches('not positive definite', support.raised(torch.potrf, D{{-1}}))
      assert.matches('NaN', support.raised(torch.svd, D{{0 / 0}}))
      assert.matches('X is not an option', support.raised(torch.symeig, D{{1}}, 'X'))
      assert.matches('tensor 2 is a torch.FloatTensor', support.raised(torch.gesv, D{1}, torch.FloatTensor{{1}}))
   end)
end)
