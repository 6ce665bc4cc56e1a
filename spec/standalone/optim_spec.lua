-- The figures were recorded from Torch7's optim, in which these specs also run.

require 'cltorch'
require 'optim'
local support = require 'spec.standalone.support'
local itStandalone = support.itStandalone
local compare = require 'cltorch.test.compare'

local D = torch.DoubleTensor

local function bowl(x)
   return (x - 1):pow(2):sum(), (x - 1) * 2
end

local function rosenbrock(point)
   local x, y = point[1], point[2]
   return 100 * (y - x ^ 2) ^ 2 + (1 - x) ^ 2, point.new{-400 * x * (y - x ^ 2) - 2 * (1 - x), 200 * (y - x ^ 2)}
end

describe('optim', function()
   it('lbfgs goes on from a state that Torch7 saved', function()
      local saved = torch.load('spec/fixtures/version1/torch7.t7').optimisers.lbfgs
      optim.lbfgs(function(at) return at:clone():pow(4):sum() / 4, at:clone():pow(3) end, saved.x, saved.state)
      compare(saved.x, saved.next, 1e-5)
   end)

   for _, T in ipairs{D, torch.ClTensor} do
      it('asgd and rprop take the recorded steps on a ' .. T.__typename, function()
         local x, config, mean = T{0, 3}, {eta0 = 0.1, lambda = 0.2, t0 = 1}, nil
         for _ = 1, 4 do mean = select(3, optim.asgd(bowl, x, config)) end
         compare(x, D{0.56432, 1.7021}, 1e-4)
         compare(mean, D{0.51833, 1.8078}, 1e-4)
         x, config = T{0.85, 3}, {niter = 5}
         optim.rprop(bowl, x, config)
         compare(x, D{0.938, 2.2558}, 1e-4)
      end)

      it('cg and lbfgs with lswolfe take the recorded steps on a ' .. T.__typename, function()
         local x, losses, evaluations = optim.cg(rosenbrock, T{0, 0})
         compare(x, D{0.87247, 0.75691}, 5e-3)
         assert.same({9, 25}, {#losses, evaluations})
         losses = select(2, optim.lbfgs(rosenbrock, T{0, 0}, {maxIter = 4, maxEval = 20, lineSearch = optim.lswolfe}))
         compare(D(losses), D{1, 0.7711912089, 0.6106571293, 0.5237325065, 0.2612017075}, 1e-4)
      end)
   end

   it('lswolfe lengthens a short step and shortens a long one', function()
      for first, expected in pairs{[1e-7] = {0.0008967217894, 5}, [1] = {0.0008787473853, 7}} do
         local loss, gradient = rosenbrock(D{-1, 2})
         local t, used = select(4, optim.lswolfe(rosenbrock, D{-1, 2}, first, -gradient, loss, gradient,
            -gradient:dot(gradient)))
         assert.near(expected[1], t, 1e-12)
         assert.equal(expected[2], used)
      end
   end)

   it('polyinterp finds the minimum, within its bounds', function()
      assert.near(0.3874258867, optim.polyinterp(D{{0, 1, -2}, {1, 2, 5}}), 1e-9)
      compare(D{optim.polyinterp(D{{0, 1, -2}, {1, 2, 5}}, 0.5, 3)}, D{0.5, 0.625}, 1e-9)
      compare(D{optim.polyinterp(D{{0, 1, -2}, {1, 2, 5}, {2, 4, 1}})}, D{0.429913062, 0.2183499401}, 1e-8)
   end)

   it('checkgrad measures how wrong a gradient is', function()
      assert.near(0, optim.checkgrad(rosenbrock, D{-1, 2}), 1e-7)
      assert.near(0.2, optim.checkgrad(function(x) return x:dot(x), x * 3 end, D{1, 2}), 1e-7)
   end)

   it('FistaLS finds the soft threshold, with momentum or without', function()
      local function shrink(x, L) x:copy(torch.sign(x):cmul(torch.abs(x):add(-0.1 / L):cmax(0))) end
      for _, momentum in ipairs{false, true} do
         local params = {L = 1.2, errthres = 1e-12, doFistaUpdate = momentum}
         local x, history = optim.FistaLS(bowl, function(x) return 0.1 * x:norm(1) end, shrink, D{0, 0}, params)
         compare(x, D{0.95, 0.95}, 1e-5)
         compare(D{history[1].nline, history[1].L, history[1].F}, D{3, 2.7, 0.3163237311}, 1e-9)
      end
   end)

   -- Torch7's own two fail on a function that also returns its gradient, or without every setting.
   itStandalone('cmaes and de reach the minimum without a gradient', function()
      torch.manualSeed(1)
      local x, losses, evaluations = optim.cmaes(rosenbrock, D{-1, 2})
      compare(x, D{1, 1}, 1e-4)
      assert.is_true(losses[1] == 104 and evaluations < 1500)
      x, losses = optim.de(rosenbrock, D{0, 0}, {popsize = 30, scaleFactor = 0.8, maxFEs = 5000})
      compare(x, D{1, 1}, 1e-3)
      assert.same({5000, (rosenbrock(x))}, {#losses, losses[#losses]})
   end)
end)
