-- Host tensors that are large enough to be cut into pieces and shared between threads.

local support = require 'spec.standalone.support'
require 'nn'

local itStandalone = support.itStandalone

local function random(...) return torch.FloatTensor(...):uniform(-1, 1) end

local function assertClose(expected, found, tolerance)
   assert.same(expected:size():totable(), found:size():totable())
   assert.near(0, (expected:double() - found:double()):abs():max(), tolerance)
end

describe('large host tensors', function()
   local threadCount = torch.getnumthreads()
   before_each(function() torch.manualSeed(1) end)
   after_each(function() torch.setnumthreads(threadCount) end)

   it('multiply as their rows do', function()
      for _, sizes in ipairs{{150, 70, 610}, {610, 150, 70}, {1, 700, 900}, {900, 700, 1}} do
         local a, b = random(sizes[2], sizes[1]):t(), random(sizes[2], sizes[3])
         local product = torch.FloatTensor(sizes[1], sizes[3]):fill(0 / 0):mm(a, b)
         for _ = 1, 200 do
            local row, column = torch.random(sizes[1]), torch.random(sizes[3])
            assert.near(a[row]:dot(b:select(2, column)), product[row][column], 1e-4)
         end
      end
   end)

   it('are copied in any order of their dimensions', function()
      local source = torch.range(1, 70 * 3 * 97 * 5):view(70, 3, 97, 5)
      for _, order in ipairs{{4, 3, 2, 1}, {2, 4, 1, 3}, {1, 3, 4, 2}, {3, 2, 4, 1}} do
         local turned = source:permute(unpack(order))
         local copy = torch.FloatTensor(turned:size()):copy(turned)
         local back = torch.zeros(source:size())
         back:permute(unpack(order)):copy(copy)
         assert.is_true(back:equal(source))
         for _ = 1, 200 do
            local at = {}
            for dim = 1, 4 do at[dim] = torch.random(copy:size(dim)) end
            assert.equal(turned[at], copy[at])
         end
      end
   end)

   it('are reduced along any dimension', function()
      for _, sizes in ipairs{{70001, 3}, {3, 70001}, {500, 401}} do
         local x = torch.DoubleTensor(unpack(sizes)):random(1000000)
         local values, total = x:storage(), 0
         local sums = {torch.zeros(1, sizes[2]), torch.zeros(sizes[1], 1)}
         local ofColumns, ofRows = sums[1]:data(), sums[2]:data()
         for at = 0, x:nElement() - 1 do
            local row, column, value = math.floor(at / sizes[2]), at % sizes[2], values[at + 1]
            ofColumns[column], ofRows[row], total = ofColumns[column] + value, ofRows[row] + value, total + value
         end
         assert.equal(total, x:sum())
         assert.equal(total, x:long():sum())
         for dim = 1, 2 do
            assertClose(sums[dim], x:sum(dim), 0)
            local maxima, places = x:max(dim)
            assertClose(maxima, x:gather(dim, places), 0)
            assert.is_true(x:le(maxima:expandAs(x)):all())
         end
         x[{2, 2}] = -1
         assert.equal(-1, x:min())
      end
   end)

   it('are indexed along any dimension', function()
      local x = random(30, 41, 50, 3)
      for dim = 1, 4 do
         local indices = torch.LongTensor(2 * x:size(dim)):random(x:size(dim))
         local picked = x:index(dim, indices)
         local added, copied, sums, lasts = x:clone(), x:clone():zero(), x:clone(), x:clone():zero()
         local terms = random(picked:size())
         added:indexAdd(dim, indices, terms)
         copied:indexCopy(dim, indices, terms)
         for at = 1, indices:size(1) do
            assert.is_true(picked:select(dim, at):equal(x:select(dim, indices[at])))
            sums:select(dim, indices[at]):add(terms:select(dim, at))
            lasts:select(dim, indices[at]):copy(terms:select(dim, at))
         end
         assertClose(sums, added, 0)
         assertClose(lasts, copied, 0)
      end
   end)

   it('are filled with the random numbers that small ones get', function()
      for _, call in ipairs{{'bernoulli', 0.3}, {'bernoulli'}, {'random', -5, 300}, {'random'}} do
         for _, class in ipairs{'ByteTensor', 'LongTensor', 'FloatTensor'} do
            local whole, rows, generator = torch[class](200, 340):t(), torch[class](340, 200), torch.Generator()
            torch.manualSeed(generator, 7)
            torch.manualSeed(7)
            whole[call[1]](whole, generator, unpack(call, 2))
            for row = 1, 340 do rows[call[1]](rows[row], unpack(call, 2)) end
            assert.is_true(whole:equal(rows))
            assert.equal(torch.random(), torch.random(generator))
         end
      end
   end)

   itStandalone('give the same bits on any number of threads', function()
      local a, b, images = random(300, 500), random(500, 310), random(4, 24, 40, 40)
      local net = nn.Sequential():add(nn.SpatialReflectionPadding(1, 1, 1, 1)):add(nn.SpatialConvolution(24, 24, 3, 3))
      net:add(nn.SpatialCrossMapLRN(5)):add(nn.SpatialMaxPooling(3, 3, 2, 2)):add(nn.SpatialConvolution(24, 4, 2, 2))
      local _, gradients = net:add(nn.SpatialUpSamplingBilinear(3)):float():getParameters()
      local function results(threads)
         torch.setnumthreads(threads)
         gradients:zero()
         local output = net:forward(images):clone()
         return {a * b, torch.tanh(a), a:sum(1), torch.DoubleTensor{a:sum(), a:norm()}, a * b:select(2, 1), output,
            net:backward(images, output):clone(), gradients:clone()}
      end
      local alone = results(1)
      for _, threads in ipairs{2, 5} do
         for i, result in ipairs(results(threads)) do assert.is_true(result:equal(alone[i])) end
      end
   end)
end)

describe('the number of threads', function()
   local function printed(environment, code)
      local status, output = support.shell(('%s %s'):format(environment, support.th('-e', code)))
      assert.equal(0, status, output)
      return output
   end

   itStandalone('comes from OMP_NUM_THREADS, and then from torch.setnumthreads', function()
      local code = 'io.write(torch.getnumthreads()) torch.setnumthreads(7) io.write(" ", torch.getnumthreads())'
      assert.equal('3 7', printed('OMP_NUM_THREADS=3,2', code))
      assert.equal(torch.getnumcores() .. ' 7', printed('OMP_NUM_THREADS=many', code))
      assert.matches('setnumthreads: expected a number', support.raised(torch.setnumthreads))
   end)

   itStandalone('belongs to each worker of a pool', function()
      local before, sums = torch.getnumthreads(), {}
      local pool = require 'companions.threads'(3, function(id) torch.setnumthreads(id + 4) end)
      for job = 1, 9 do
         pool:addjob(function()
            local ones = torch.ones(200, 200)
            return (ones * ones):sum() + torch.getnumthreads() - _G.__threadid
         end, function(sum) sums[job] = sum end)
      end
      pool:terminate()
      for job = 1, 9 do assert.equal(200 ^ 3 + 4, sums[job]) end
      assert.equal(before, torch.getnumthreads())
   end)

   itStandalone('holds in a child of fork', function()
      assert.equal('0', printed('OMP_NUM_THREADS=3', [[
         local ffi, ones = require 'ffi', torch.ones(300, 300)
         ffi.cdef 'int fork(void); int wait(int *); void _exit(int); unsigned alarm(unsigned);'
         local function isRight() return (ones * ones):sum() == 300 ^ 3 end
         assert(isRight())
         if ffi.C.fork() == 0 then
            ffi.C.alarm(60)
            ffi.C._exit(isRight() and 0 or 1)
         end
         local status = ffi.new 'int[1]'
         ffi.C.wait(status)
         io.write(isRight() and status[0])]]))
   end)
end)
