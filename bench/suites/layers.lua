-- Every layer that PyTorch has too, forward and backward, at a small and at a large size.
--
-- Building the kernels takes far longer than timing them, and a driver may build only one at a time in each process.
-- So several processes first share out the building and the checks.

local cases = require 'bench.models.layers'
local measure = require 'bench.measure'
local pytorch = require 'bench.peers.pytorch'
local steps = require 'bench.layers.steps'

local MOST_TIME = 1.5 -- as a multiple of PyTorch's
local MEMORY_OF_A_WORKER = 5e9

local function buildAndCheck(options, rows)
   local cores = tonumber(measure.output 'getconf _NPROCESSORS_ONLN') or 1
   local fitting = math.floor(cltorch.memoryStats().total / MEMORY_OF_A_WORKER)
   local count, shares = math.max(math.min(cores, fitting), 1), {}
   for _, row in ipairs(rows) do
      local worker = row.number % count
      shares[worker] = ('%s %d:%d'):format(shares[worker] or '', row.number, row.size)
   end
   local script, pipes = measure.quote(package.searchpath('bench.layers.worker', package.path)), {}
   for _, share in pairs(shares) do
      local task = options.unchecked and 'unchecked' or 'checked'
      table.insert(pipes, assert(io.popen(('%s %s %s%s 2>&1'):format(options.th, script, task, share))))
   end
   local failures = {}
   for _, pipe in ipairs(pipes) do
      local printed = pipe:read '*a'
      pipe:close()
      if not printed:find 'finished\n$' then table.insert(failures, printed) end
   end
   assert(#failures == 0, 'some layers have failed:\n' .. table.concat(failures))
end

return function(options, add)
   local rows, requests = {}, {}
   for number, case in ipairs(cases) do
      for size = 1, not options.wantsCase(case.name) and 0 or options.small and 1 or #case.sizes do
         local sizes = case.sizes[size]
         rows[#rows + 1] = {number = number, size = size, case = case, sizes = sizes}
         requests[#rows] = {case.name, case.inputs or 1, case.values or 'reals', case.target or 'none', unpack(sizes)}
      end
   end
   buildAndCheck(options, rows)
   local peerSeconds = pytorch(options, 'layers', requests)

   for i, row in ipairs(rows) do
      local step = steps.prepare(row.case, row.sizes, 'torch.CudaTensor')
      local seconds, launches = steps.time(step)
      add{name = steps.name(row.case, row.sizes), seconds = seconds, launches = launches,
         peers = {{'PyTorch', peerSeconds[i]}}, target = 1 / MOST_TIME}
      if options.profile then measure.profile(step) end
      collectgarbage()
   end
end
