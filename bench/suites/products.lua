-- Matrix products, m x n x k, against cuBLAS and CLBlast.

local measure = require 'bench.measure'
local opencl = require 'bench.peers.opencl'
local pytorch = require 'bench.peers.pytorch'

-- Calls in a round, m, n, k. `goals` are for a GPU of an H100's speed, in TFLOP/s.
local SHAPES = {
   {100, 50, 512, 128, target = 1},
   {100, 256, 2048, 512, target = 0.8},
   {20, 1024, 1024, 1024, target = 0.8},
   {5, 4096, 4096, 4096, goals = {fp32 = 100, portable = 44, tf32 = 170, half = 250}},
}

local function check(name, c, a, b, tolerance)
   c:fill(0 / 0):mm(a, b)
   local rows = torch.LongTensor{1, math.ceil(c:size(1) / 3), c:size(1)}
   measure.check(name, c:index(1, rows), a:index(1, rows):double() * b:double(), tolerance)
   assert(c:sum() == c:sum(), name .. ' left elements unwritten')
end

return function(options, add)
   local shapes = {unpack(SHAPES, 1, options.small and 3 or 4)}
   local cublas = pytorch(options, 'products', shapes)
   for i, shape in ipairs(shapes) do
      local calls, m, n, k = unpack(shape)
      calls = options.small and calls / 10 or calls
      local a, b, c = measure.random(m, k), measure.random(k, n), measure.random(m, n)
      local peers = {{'cuBLAS', cublas[i]}, {'CLBlast', opencl.sgemm(c, a, b, calls)}}
      local flops = 2 * m * n * k
      local function addRow(name, mode, others)
         local goal = shape.goals and {'goal', flops / shape.goals[mode] / 1e12}
         add{name = name, seconds = measure.seconds(function() c:mm(a, b) end, calls), flops = flops,
            peers = goal and {goal, unpack(others)} or others, target = goal and 1 or shape.target}
      end
      for _, mode in ipairs(shape.goals and {'fp32', 'portable', 'tf32'} or {'fp32'}) do
         local name = ('SGEMM %d x %d x %d%s'):format(m, n, k, mode == 'fp32' and '' or ', ' .. mode)
         cltorch.setMathMode(mode)
         check(name, c, a, b, mode == 'tf32' and 2e-3 or 1e-5)
         addRow(name, mode, peers)
      end
      cltorch.setMathMode 'fp32'
      if shape.goals then
         local name = ('GEMM %d x %d x %d, half'):format(m, n, k)
         a, b, c = a:clHalf(), b:clHalf(), c:clHalf()
         check(name, c, a, b, 1e-3)
         addRow(name, 'half', {{'cuBLAS', pytorch(options, 'products', {{'half', unpack(shape)}})[1]}})
      end
   end
end
