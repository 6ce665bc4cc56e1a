require 'cltorch'
local support = require 'spec.driver.support'
local contains = support.contains

-- Gives a dump's rows, and what it printed.
local function quietly(dump)
   local lines, original = {}, _G.print
   _G.print = function(line) lines[#lines + 1] = line end
   local done, rows = pcall(dump)
   _G.print = original
   assert(done, rows)
   return rows, table.concat(lines, '\n')
end

local function calls(rows, pattern)
   local count = 0
   for _, row in ipairs(rows) do count = count + (row.name:find(pattern) and row.calls or 0) end
   return count
end

local function products(count)
   local a = torch.ClTensor{{1, 2}, {3, 4}}
   local c = a:clone()
   for _ = 1, count do c:mm(a, a) end
   return c
end

support.describe(require 'busted', 'profiling', function()
   after_each(function()
      for _, name in ipairs{'setProfiling', 'setTiming', 'setDetailedTimings', 'setAddFinish'} do cltorch[name](0) end
      quietly(cltorch.dumpProfiling)
      quietly(cltorch.dumpTimings)
   end)

   it('counts the kernels between its switches, longest first, and starts again after a dump', function()
      local before = products(2)
      cltorch.setProfiling(1)
      local during = products(1500)
      cltorch.setProfiling(false)
      local after = products(4)
      local rows, text = quietly(cltorch.dumpProfiling)
      assert.equal(1500, calls(rows, 'gemm'))
      assert.is_true(rows[1].seconds > 0)
      for index = 2, #rows do assert.is_true(rows[index - 1].seconds >= rows[index].seconds) end
      contains(text, 'gemm', '100.0%')
      assert.same({22, 22, 22}, {before[2][2], during[2][2], after[2][2]})
      assert.same({}, (quietly(cltorch.dumpProfiling)))
   end)

   it('times calls to the driver by kind, or by kernel', function()
      cltorch.setEnableTiming(true)
      products(3)
      local rows = quietly(cltorch.dumpTimings)
      assert.same({1, 0}, {calls(rows, '^copy to device$'), calls(rows, 'gemm')})
      cltorch.setDetailedTimings(1)
      cltorch.setAddFinish(1)
      products(3)
      assert.equal(3, calls(quietly(cltorch.dumpTimings), '^launch gemm'))
   end)

   it('saves a timeline whose rows are named and whose spans do not overlap', function()
      local file = support.newFolder() .. '/trace.json'
      cltorch.saveTrace(file)
      cltorch.setProfiling(1)
      products(5)
      local count = cltorch.saveTrace(file)

      -- JSON of this kind is a Lua table but for its punctuation.
      local text = support.read(file):gsub('%[', '{'):gsub('%]', '}'):gsub('"(%w+)":', '%1=')
      local titles, ends, spans, onDevice = {}, {}, 0, 0
      for _, event in ipairs(assert(loadstring('return ' .. text))().traceEvents) do
         if event.name == 'thread_name' then titles[event.tid] = event.args.name end
         if event.ph == 'X' then
            assert.is_true(event.ts + 1e-3 >= (ends[event.tid] or 0))
            ends[event.tid], spans = event.ts + event.dur, spans + 1
            if titles[event.tid]:find '^device' and event.name:find 'gemm' then onDevice = onDevice + 1 end
         end
      end
      assert.same({count, 5}, {spans, onDevice})
      assert.error_matches(function() cltorch.saveTrace '/no/such/folder/trace.json' end, 'cannot write /no/such')
   end)

   it('traces allocations and copies, in order with what Lua prints', function()
      local output = support.output [[
         torch.ClTensor(1)
         print 'start'
         cltorch.setTrace(1)
         torch.FloatTensor(20000):zero():cl():float()
         cltorch.setTrace(0)
         print 'end'
         torch.FloatTensor(20000):zero():cl():float()]]
      assert.equal('start\nallocate 80000 bytes\ncopy to device 80000 bytes\ncopy to host 80000 bytes\nend\n',
         (output:gsub('cltorch: device %d+: ', '')))
   end)

   it('reports the memory that tensors hold', function()
      collectgarbage()
      local free, total = cltorch.getMemoryUsage()
      local x = torch.ClTensor(2 ^ 20)
      local left, stats = cltorch.getMemoryUsage(cltorch.getDevice()), cltorch.memoryStats()
      assert.is_true(math.abs(free - left - 4 * x:nElement()) < 2 ^ 18)
      assert.equal(total, left + stats.inUse)
      x:set()
      collectgarbage()
      assert.is_true(cltorch.memoryStats().peak >= stats.inUse)
      cltorch.resetPeakMemory()
      assert.is_true(cltorch.memoryStats().peak < stats.inUse)
   end)
end)
